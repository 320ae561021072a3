% Correction: a label that was tampered with is put right, not only dropped.
%
% Reads   looks_like/5, forged/4, ruled_out_fault/2, setting/2
% Defines corrected/4
#defined looks_like/5.
#defined forged/4.
#defined ruled_out_fault/2.

% The label contradicts the detection's own embedding, and was probably changed.
corrected(Model, Said, Object, Class) :-
    looks_like(Model, Said, Object, Class, Chance),
    setting(correction_limit, Limit),
    Chance >= Limit,
    not ruled_out_fault(Model, tampered).

% The embedding does not give the detection's score, and sound models see another class there.
corrected(Model, Said, Object, Class) :-
    forged(Model, Said, Object, Class),
    not ruled_out_fault(Model, tampered).
