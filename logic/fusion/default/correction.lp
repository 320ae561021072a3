% Correction: a label that was tampered with is put right, not only dropped.
%
% Reads   looks_like/5, forged/4, setting/2
% Defines corrected/4
#defined looks_like/5.
#defined forged/4.

% The label contradicts the detection's own embedding, and was probably changed.
corrected(Model, Said, Object, Class) :-
    looks_like(Model, Said, Object, Class, Chance),
    setting(correction_limit, Limit),
    Chance >= Limit.

% The embedding does not give the detection's score, and sound models see another class there.
corrected(Model, Said, Object, Class) :- forged(Model, Said, Object, Class).
