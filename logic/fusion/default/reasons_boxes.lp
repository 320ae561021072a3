% Reasons from a box's surroundings. Things of one class come in groups of like size, and seldom lie
% on top of each other.
%
% Reads   notable_label/3, on_image/2, box_shape/5, peer_box/7, rival_box/5, exclusive/2, setting/2
% Defines reason/4, label_on_image/4, rival_label/7

label_on_image(Class, Object, Image, Vote) :-
    notable_label(Class, Object, Vote),
    on_image(Object, Image).

% A box counts among its class by the square of its vote, here in hundredths, as are its sizes.
counted_box(Class, Object, Image, Count, Width / 10, Height / 10) :-
    label_on_image(Class, Object, Image, Vote),
    box_shape(Class, Object, Width, Height, _),
    Count = Vote * Vote / 10000.

class_on_image(Class, Image, Best, Boxes, Widths, Heights) :-
    label_on_image(Class, _, Image, _),
    Best = #max { Vote : label_on_image(Class, _, Image, Vote) },
    Boxes = #sum { Count, Object : counted_box(Class, Object, Image, Count, _, _) },
    Widths = #sum { Count * Width, Object : counted_box(Class, Object, Image, Count, Width, _) },
    Heights = #sum { Count * Height, Object : counted_box(Class, Object, Image, Count, _, Height) }.

% Peers are the other boxes of the class, and Others those of other classes. Width and Height are
% the logarithms of how far its sizes are from the peers'.
among_peers(Class, Object, Peers, Others, OddWidth, OddHeight) :-
    counted_box(Class, Object, Image, Count, Width, Height),
    class_on_image(Class, Image, _, Boxes, Widths, Heights),
    Peers = Boxes - Count,
    Others = #sum { Number, Other : class_on_image(Other, Image, _, Number, _, _), Other != Class },
    OddWidth = |Boxes * Width - Widths| / (Peers + 5) * 10,
    OddHeight = |Boxes * Height - Heights| / (Peers + 5) * 10.

% These two rise from 0 towards 1000, and are half way at two sure boxes.
reason(Class, Object, its_class_is_common_here, 1000 - 200000 / (Peers + 200)) :-
    among_peers(Class, Object, Peers, _, _, _), Peers > 0.
reason(Class, Object, other_classes_are_common_here, 1000 - 200000 / (Others + 200)) :-
    among_peers(Class, Object, _, Others, _, _), Others > 0.

reason(Class, Object, an_odd_width_for_its_class_here, Odd) :-
    among_peers(Class, Object, _, _, Odd, _), Odd > 0.
reason(Class, Object, an_odd_height_for_its_class_here, Odd) :-
    among_peers(Class, Object, _, _, _, Odd), Odd > 0.

reason(Class, Object, another_of_its_class_is_here, Best) :-
    label_on_image(Class, Object, Image, Vote),
    class_on_image(Class, Image, Best, _, _, _),
    Vote < Best.
reason(Class, Object, another_of_its_class_is_here, Next) :-
    label_on_image(Class, Object, Image, Best),
    class_on_image(Class, Image, Best, _, _, _),
    Next = #max { Vote : label_on_image(Class, Other, Image, Vote), Other != Object },
    Next > 0.

% Each measure of a pair of boxes counts by the other box's vote.
peer_label(Class, Object, Other, Vote, Theirs, Distance, IoU, Inside, Around) :-
    peer_box(Class, Object, Other, Distance, IoU, Inside, Around),
    notable_label(Class, Other, Theirs),
    setting(neighbour_vote, Least),
    Theirs >= Least,
    notable_label(Class, Object, Vote).

surer_peer(Class, Object, IoU * Theirs / 1000, Inside * Theirs / 1000, Around * Theirs / 1000) :-
    peer_label(Class, Object, _, Vote, Theirs, _, IoU, Inside, Around),
    IoU > 0, Theirs > Vote.

reason(Class, Object, on_a_surer_box, Most) :-
    surer_peer(Class, Object, _, _, _),
    Most = #max { Degree : surer_peer(Class, Object, Degree, _, _) }.
reason(Class, Object, inside_a_surer_box, Most) :-
    surer_peer(Class, Object, _, _, _),
    Most = #max { Degree : surer_peer(Class, Object, _, Degree, _) }.
reason(Class, Object, around_a_surer_box, Most) :-
    surer_peer(Class, Object, _, _, _),
    Most = #max { Degree : surer_peer(Class, Object, _, _, Degree) }.

% A neighbour stands apart, and counts for less up to a distance of twelve times the box's size.
near_peer(Class, Object, Other, (12000 - Distance) * Theirs / 12000) :-
    peer_label(Class, Object, Other, _, Theirs, Distance, IoU, _, _),
    IoU < 300, Theirs > 300, Distance < 12000.
reason(Class, Object, near_others_of_its_class, 1000 - 2000000 / (Sum + 2000)) :-
    near_peer(Class, Object, _, _),
    Sum = #sum { Nearness, Other : near_peer(Class, Object, Other, Nearness) }.

rival_class(A, B) :- exclusive(A, B).
rival_class(A, B) :- exclusive(B, A).

rival_label(Class, Object, Rival, Other, Vote, Theirs, IoU * IoU / 1000 * Theirs / 1000) :-
    rival_box(Class, Object, Rival, Other, IoU),
    notable_label(Class, Object, Vote),
    notable_label(Rival, Other, Theirs),
    rival_class(Class, Rival).

reason(Class, Object, a_surer_rival_label, Most) :-
    rival_label(Class, Object, _, _, _, _, _),
    Most = #max { Degree : rival_label(Class, Object, _, _, Vote, Theirs, Degree), Theirs > Vote },
    Most > 0.
reason(Class, Object, a_weaker_rival_label, Most) :-
    rival_label(Class, Object, _, _, _, _, _),
    Most = #max { Degree : rival_label(Class, Object, _, _, Vote, Theirs, Degree), Theirs <= Vote },
    Most > 0.
