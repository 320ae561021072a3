%! delta: 0
n(1).
n(X + 1) :- n(X), X < 9.
predicts("b", "vélo", X) :- n(X), X > 5.

%! exactly assign/2: assign("vélo",6..9).
