% Two models that agree make one assignment, and one of them is enough for it.
%! solvers: asp ip
predicts(("a"; "b"), "car", 1..2).
error("a", "car", 2).

%! pred: 2
%! accepted: ("a","car"), ("b","car")
