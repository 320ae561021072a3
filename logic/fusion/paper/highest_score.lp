% The paper's tie-breaker: a class is backed by its most confident trusted prediction alone.
%
% Reads   trusted/3, score/4, corrected/4
% Defines backs/4, speaks/3, label_total/3, chance/3, usual_bar/1

confidence(Model, Class, Object, Score) :-
    trusted(Model, Class, Object),
    score(Model, Class, Object, Score).

% A prediction that one of your rules corrects keeps its score.
confidence(Model, Class, Object, Score) :-
    corrected(Model, Said, Object, Class),
    trusted(Model, Class, Object),
    score(Model, Said, Object, Score).

bettered(Model, Class, Object, Score) :-
    confidence(Model, Class, Object, Score),
    confidence(Other, Class, Object, Higher),
    (Higher, Model) > (Score, Other).

backs(Model, Class, Object, Score) :-
    confidence(Model, Class, Object, Score),
    not bettered(Model, Class, Object, Score).

speaks(Model, Class, Object) :- trusted(Model, Class, Object).

% The backing is the score, and any score will do for a label.
label_total(Class, Object, Total) :-
    trusted(_, Class, Object),
    Total = #sum { Weight, Model : backs(Model, Class, Object, Weight) }.
chance(Class, Object, Total) :- label_total(Class, Object, Total).
usual_bar(0).
