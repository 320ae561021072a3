% Meeting constraints over labels: keep the best backed set of labels that they allow.
%
% A label is worth its score's margin over the bar, in thousandths, at priority 0. So a weak
% constraint of weight 300 drops a label that is less than 0.3 above its bar, and one at priority 1
% drops any.
%
% Reads   settled/0, contender/2, viable/2, chance/3, label_total/3, bar_in_force/2, contest/4,
%         upset/4, label/2
% Defines given_up/2, raised/2, dropped/2

negotiable(Class, Object) :- settled, contender(Class, Object).

% Generate.
{ given_up(Class, Object) } :- negotiable(Class, Object), viable(Class, Object).
{ raised(Class, Object) } :- negotiable(Class, Object), not viable(Class, Object).
dropped(Class, Object) :- given_up(Class, Object).

% Define: giving a class up costs only its lead over the next, which then takes over.
over_bar(Class, Object, Score - Bar) :-
    negotiable(Class, Object),
    chance(Class, Object, Score),
    bar_in_force(Class, Bar).
next_in_line(A, Object, B) :- negotiable(A, Object), contest(A, Object, B, Object), not upset(A, Object, B, Object).
next_in_line(B, Object, A) :- negotiable(B, Object), upset(A, Object, B, Object).

label_worth(Class, Object, Margin - Next) :-
    over_bar(Class, Object, Margin),
    Next = #max { 0; Theirs : next_in_line(Class, Object, Other), over_bar(Other, Object, Theirs) },
    Margin >= Next.

% Optimise.
:~ given_up(Class, Object), label_worth(Class, Object, Worth). [Worth + 1@0, given_up, Class, Object]
:~ given_up(Class, Object), not label_worth(Class, Object, _). [1@0, given_up, Class, Object]
:~ raised(Class, Object), over_bar(Class, Object, Margin). [|Margin|@0, raised, Class, Object]

% Ties go to the labels with the higher totals, and then to the objects that come first.
:~ negotiable(Class, Object), label(Class, Object), label_total(Class, Object, Total).
   [-Total - 20000@-1, kept, Class, Object]
:~ negotiable(Class, Object), label(Class, Object). [Object@-2, kept, Class, Object]
