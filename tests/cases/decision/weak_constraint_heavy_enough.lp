% The nested cat is about 0.25 above its bar, which 400 outweighs.
%! load: three_models.lp
%! method: default
:~ label("cat", O), label("cat", P), inside(O, P, _). [400, O, P]

%! exactly label/2: label("cat",0).
