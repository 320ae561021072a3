% δ is compared exactly, however many digits it has.
%! load: dispute.lp
%! delta: 0.24999999999999999999
%! solvers: asp ip
%! status: optimal
%! pred: 3
%! conflicts: 0
%! accepted: ("b","truck")
