% Π_helper: a prediction with an error assigns nothing, and so conflicts with nothing.
%! load: dispute.lp
%! delta: 0
%! solvers: asp ip hs
error("b", "truck", 1).

%! exactly assign/2: assign("car",1). assign("truck",2..3).
%! not: conflict(_,_,_,_).
