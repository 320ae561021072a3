% One conflict in four assignments just fits δ = 1/4.
%! load: dispute.lp
%! delta: 0.25
%! solvers: asp ip
%! status: optimal
%! pred: 4
%! conflicts: 1
%! accepted: ("a","car"), ("b","truck")
%! exactly conflict/4: conflict("car",1,"truck",1).
