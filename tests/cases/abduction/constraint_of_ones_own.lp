%! load: dispute.lp
:- #count { Object : assign("truck", Object) } > 2.

%! status: optimal
%! accepted: ("a","car")
