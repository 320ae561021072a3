% Without b or without c, Pred is 3. Leaving out b removes the conflict too.
%! delta: 1/3
%! solvers: asp ip
predicts("a", "car", 1..2).
predicts("b", "bus", 1).
predicts("c", "van", 3).
incompatible("bus", 1, "van", 3).

%! accepted: ("a","car"), ("c","van")
