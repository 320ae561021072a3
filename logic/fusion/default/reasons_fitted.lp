% Reasons that name a class or a model, and so have a weight only after `fit`.
%
% Reads   notable_label/3, model_sureness/4, full_company/2
% Defines reason/3, reason/4

reason(Class, Object, any_label) :- notable_label(Class, Object, _).
reason(Class, Object, the_class_is(Class)) :- notable_label(Class, Object, _).

% What one model adds to the rest depends on who they are, so this needs them all.
reason(Class, Object, sureness_of(Model), Sureness) :-
    model_sureness(Model, Class, Object, Sureness),
    full_company(Class, Object).
