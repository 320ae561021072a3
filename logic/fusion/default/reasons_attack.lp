% Reasons that hold only under attack.
% A model that names a rival label has still seen that something is there, and the boxes that the
% attacker left alone tell which class it is.
%
% Reads   under_attack/0, rival_label/7, label_on_image/4, label_vote/3, on_image/2,
%         box_shape/5
% Defines reason/4

% Two labels that split the vote evenly dispute each other in full.
label_dispute(Class, Object, Rival, Vote + Theirs - |Vote - Theirs|) :-
    under_attack,
    rival_label(Class, Object, Rival, Object, Vote, Theirs, _).
disputed_label(Class, Object, Most) :-
    label_dispute(Class, Object, _, _),
    Most = #max { Degree : label_dispute(Class, Object, _, Degree) }.

reason(Class, Object, disputed, Degree) :- disputed_label(Class, Object, Degree).
reason(Class, Object, disputed_as(Class), Degree) :- disputed_label(Class, Object, Degree).
reason(Class, Object, disputed_by(Rival), Degree) :- label_dispute(Class, Object, Rival, Degree).
reason(Class, Object, wide_for_a_disputed(Class), Degree * Aspect / 1000) :-
    disputed_label(Class, Object, Degree),
    box_shape(Class, Object, _, _, Aspect).

% From 0 towards 1000 with the other boxes of the class on the image, however weak.
class_recurs(Class, Object, 1000 - 2000 / (Boxes + 1)) :-
    under_attack,
    label_on_image(Class, Object, Image, _),
    Boxes = #count { Other : label_vote(Class, Other, _), on_image(Other, Image) }.

reason(Class, Object, other_boxes_have_its_class, Degree) :-
    class_recurs(Class, Object, Degree), Degree > 0.
recurs_more(Class, Object, Rival, Degree * (Own - Theirs) / 1000) :-
    label_dispute(Class, Object, Rival, Degree),
    class_recurs(Class, Object, Own),
    class_recurs(Rival, Object, Theirs).
reason(Class, Object, more_boxes_have_its_class_than_the_rival, Sum) :-
    disputed_label(Class, Object, _),
    Sum = #sum { Lead, Rival : recurs_more(Class, Object, Rival, Lead) }.

% What these are worth where `fit` has no shared images to attack.
prior_weight(disputed, 2000).
prior_weight(more_boxes_have_its_class_than_the_rival, 6000).
