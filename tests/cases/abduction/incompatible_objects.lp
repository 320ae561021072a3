% A conflict between two objects counts once, though it is stated both ways round.
%! delta: 1/3
%! solvers: asp ip hs
predicts("a", "car", 1..2).
predicts("b", "tree", 3).
incompatible("car", 1, "tree", 3).
incompatible("tree", 3, "car", 1).

%! pred: 3
%! conflicts: 1
