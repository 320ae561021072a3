% The first model by name wins, whatever the order of the facts or of the classes.
%! delta: 0
%! solvers: asp ip hs
predicts("b", "bus", 1).
predicts("a", "van", 1).

%! accepted: ("a","van")
