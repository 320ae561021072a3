% An unsure truck is an error unless a second model sees it too.
seconded(Model, Class, Object) :-
    predicts(Model, Class, Object),
    predicts(Other, Class, Object),
    Other != Model.

error(Model, "truck", Object) :-
    score(Model, "truck", Object, Score),
    Score < 700,
    not seconded(Model, "truck", Object).
