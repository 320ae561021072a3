% A budget/2 fact holds as well as δ.
%! load: dispute.lp
%! delta: 1
%! solvers: asp ip
budget(1, 5).

%! accepted: ("b","truck")
