% A bar of your own holds for its class alone.
%! load: three_models.lp
%! method: default paper
bar("cat", 950).  bar("dog", 100).

%! exactly label/2: label("dog",2).
