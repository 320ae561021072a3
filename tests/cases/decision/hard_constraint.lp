% The weaker of two nested cats goes, and every model stays accepted.
%! load: three_models.lp
%! method: default
%! solvers: asp ip
:- label("cat", O), label("cat", P), inside(O, P, Share), Share >= 850.

%! exactly label/2: label("cat",0).
%! accepted: ("a","cat"), ("b","cat"), ("c","cat"), ("a","dog")
