% What we know about streets, as candidates. For each model and class, the learner keeps those that
% flag its errors and spare its right predictions, so a poor guess here does no harm.

% Nearly none of the box is on the road. This is suspect for a car, and usual for a tree.
on_road(Object) :- region_share(Object, "road", Share), Share >= 200.
condition(Model, Class, Object, off_the_road) :-
    predicts(Model, Class, Object),
    mapped(Object),
    not on_road(Object).

% The paper's "pedestrian on the street mask", offered for every class.
condition(Model, Class, Object, on_the_road) :- region(Model, Class, Object, "road").

% Things stand on the road or beside it, but not on its edge.
condition(Model, Class, Object, on_the_kerb) :-
    region_share(Model, Class, Object, "road", Share),
    200 <= Share, Share <= 800.
