% HS takes the car first, and then has no budget for the three trucks.
%! load: dispute.lp
%! delta: 0.2
%! solvers: hs
%! status: feasible
%! pred: 1
%! conflicts: 0
%! accepted: ("a","car")
