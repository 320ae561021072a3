% Either class gives Pred 1, and two models stand behind the van.
%! delta: 0
%! solvers: asp ip
predicts("a", "car", 1).
predicts(("b"; "c"), "van", 1).

%! accepted: ("b","van"), ("c","van")
