% Both 50 and 100 remove the conflict and nothing else.
%! load: dispute.lp
%! delta: 0
%! solvers: asp ip
epsilon(0; 50; 100).
error_at("b", "truck", 1, (50; 100)).

%! exactly accept_at/3: accept_at("a","car",0). accept_at("b","truck",50).
