%! load: dispute.lp
%! delta: 0
%! solvers: asp ip
always_accept("a", "car").
always_accept("b", "truck").

%! status: infeasible
