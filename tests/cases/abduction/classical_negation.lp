% A negated atom is deduced like any other, so every engine can run it.
%! load: dispute.lp
%! delta: 0
%! solvers: asp ip hs
real(2..3).
-real(Object) :- predicts(_, _, Object), not real(Object).
error(Model, Class, Object) :- predicts(Model, Class, Object), -real(Object).

%! exactly -real/1: -real(1).
%! exactly assign/2: assign("truck",2..3).
