% HS takes each pair at the ε that adds most within the budget.
%! load: dispute.lp
%! delta: 0.2
%! solvers: hs
epsilon(0; 50; 100).
error_at("b", "truck", 1, (50; 100)).
error_at("b", "truck", 2, 100).

%! exactly accept_at/3: accept_at("a","car",0). accept_at("b","truck",50).
