% A class does not conflict with its kinds at any depth. Two kinds of it still conflict.
%! solvers: asp ip hs
is_a("truck", "lorry or van").
is_a("lorry or van", "vehicle").
is_a("car", "vehicle").
predicts("a", "vehicle", 1..2).
predicts("b", "truck", 1..2).
predicts("c", "car", 2).

%! holds: kind_of("truck","vehicle").
%! exactly conflict/4: conflict("car",2,"truck",2).
