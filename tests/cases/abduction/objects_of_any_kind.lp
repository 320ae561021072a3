% Names need no quotes, and any term can be an object.
%! delta: 1/4
%! solvers: asp ip
predicts(a, car, ("left"; box(1, 2))).
predicts(b, bus, ("left"; -5)).

%! pred: 4
%! conflicts: 1
%! accepted: (a,car), (b,bus)
