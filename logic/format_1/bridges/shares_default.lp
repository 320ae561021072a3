% For rules from format 1: what backs/4, evidence/4 and reliability/4 meant in the default method.
%
% Reads   backs/4, all_backing/3, chance/3, measured_reliability/4, doubt/4
% Defines former_backs/4, former_reliability/4

% A model's part of the score, where backs/4 is now its part of the vote.
former_backs(Model, Class, Object, (Score * Backing + Sum / 2) / Sum) :-
    backs(Model, Class, Object, Backing),
    all_backing(Class, Object, Sum),
    Sum > 0,
    chance(Class, Object, Score).
former_backs(Model, Class, Object, 0) :- backs(Model, Class, Object, _), all_backing(Class, Object, 0).

% A silent model had no share.
former_reliability(Model, Class, Object, Share) :-
    measured_reliability(Model, Class, Object, Share),
    doubt(Model, Class, Object, _).
