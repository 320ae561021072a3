%! load: dispute.lp
%! solvers: asp ip hs
never_accept("b", Class) :- class(Class).

%! exactly assign/2: assign("car",1).
