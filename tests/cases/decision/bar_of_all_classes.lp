% nothing/1 takes the place of the usual bar.
%! load: three_models.lp
%! method: default
nothing(700).

%! exactly label/2: label("cat",0).
