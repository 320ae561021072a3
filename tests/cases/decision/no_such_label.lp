% No model gives this label, so it cannot be raised.
%! load: three_models.lp
%! method: default
:- not label("dog", 0).

%! status: infeasible
