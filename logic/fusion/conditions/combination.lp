% Which errors count: those of the learned thresholds (lvp), those of the picked conditions (dk),
% those of either (union) or those of both (intersection).
%
% Reads   errors_from/1, lvp_error/4, epsilon/1, picked/5, condition/4
% Defines dk_error/4, error_at/4, lvp_suffices/0, dk_suffices/0, both_needed/0
#defined picked/5.

dk_error(Model, Class, Object, Epsilon) :-
    epsilon(Epsilon),
    picked(Model, Class, Condition, Lowest, Highest),
    Lowest <= Epsilon, Epsilon <= Highest,
    condition(Model, Class, Object, Condition).

lvp_suffices :- errors_from(lvp).
lvp_suffices :- errors_from(union).
dk_suffices :- errors_from(dk).
dk_suffices :- errors_from(union).
both_needed :- errors_from(intersection).

error_at(Model, Class, Object, Epsilon) :- lvp_suffices, lvp_error(Model, Class, Object, Epsilon).
error_at(Model, Class, Object, Epsilon) :- dk_suffices, dk_error(Model, Class, Object, Epsilon).
error_at(Model, Class, Object, Epsilon) :-
    both_needed,
    lvp_error(Model, Class, Object, Epsilon),
    dk_error(Model, Class, Object, Epsilon).
