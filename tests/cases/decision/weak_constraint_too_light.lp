% The nested cat is about 0.25 above its bar, which outweighs 100.
%! load: three_models.lp
%! method: default
:~ label("cat", O), label("cat", P), inside(O, P, _). [100, O, P]

%! exactly label/2: label("cat",0..1).
