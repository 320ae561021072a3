% The one car must be trusted, so the three trucks have to go.
%! load: dispute.lp
%! delta: 0
%! solvers: asp ip hs
always_accept("a", "car").

%! accepted: ("a","car")
