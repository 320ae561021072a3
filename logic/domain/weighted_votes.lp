% Every trusted prediction backs its class with its learned weight. A silent model adds nothing.
%
% Reads   trusted/3, evidence/4, corrected/4, kind_of/2, outvoted_pair/3
% Defines backs/4, never_accept/2
#defined outvoted_pair/3.

backs(Model, Class, Object, Weight) :-
    trusted(Model, Class, Object),
    evidence(Model, Class, Object, Weight).

% A corrected prediction takes its weight along.
backs(Model, Class, Object, Weight) :-
    corrected(Model, Said, Object, Class),
    trusted(Model, Class, Object),
    evidence(Model, Said, Object, Weight).

% One model's "vehicle" and another's "truck" back each other.
related(A, B) :- kind_of(A, B).
related(A, B) :- kind_of(B, A).

backs(Model, Class, Object, Weight) :-
    related(Said, Class),
    trusted(Model, Said, Object),
    evidence(Model, Said, Object, Weight).

% Do not trust a model for a class on which the others overrule it far more than is usual here.
never_accept(Model, Class) :-
    outvoted_pair(Model, Class, Share),
    Share >= 400,
    not always_accept(Model, Class).
