% From abduction to the decision: the pairs that the decision relies on.
%
% Scores are sums over the accepted models, which clingo cannot ground while those are still open.
% So an export of the default method says `settled`, and lists as left_out/3 whatever its search
% gave up besides the barred pairs. clingo still solves the search. If an edit makes it end
% elsewhere, the answer holds outdated/3, and the labels are not yet those of the new hypothesis.
%
% Reads   accept_at/3, pair/2, epsilon/1, never_accept/2, settled/0, left_out/3
% Defines relies_on/3, outdated/3
#defined settled/0.
#defined left_out/3.

relies_on(Model, Class, Epsilon) :- not settled, accept_at(Model, Class, Epsilon).
relies_on(Model, Class, Epsilon) :-
    settled,
    pair(Model, Class),
    epsilon(Epsilon),
    not never_accept(Model, Class),
    not left_out(Model, Class, Epsilon).

outdated(Model, Class, Epsilon) :- accept_at(Model, Class, Epsilon), not relies_on(Model, Class, Epsilon).
outdated(Model, Class, Epsilon) :- relies_on(Model, Class, Epsilon), not accept_at(Model, Class, Epsilon).
