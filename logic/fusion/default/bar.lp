% The usual bar. A label raises the expected F1 just when its chance is above half of the best F1
% in reach, so the bar falls by itself on a scene that the models find hard.
%
% Reads   chance/3, log_odds/2, has_boxes/0, setting/2
% Defines usual_bar/1
#defined has_boxes/0.

% Every item of a classifier gets a label.
usual_bar(0) :- not has_boxes.

percent_step(Chance / 10) :- has_boxes, log_odds(Chance, _), Chance \ 10 = 0.

chance_count(Percent, Count) :-
    percent_step(Percent),
    Count = #count { Class, Object : chance(Class, Object, Chance), Percent = (Chance + 5) / 10 }.

% The labels that a cut would keep, and how many of them are expected to be right.
kept_by_cut(Cut, Labels, Hits) :-
    percent_step(Cut),
    Cut \ 2 = 0, Cut <= 60,
    Labels = #sum { Count, Percent : chance_count(Percent, Count), Percent >= Cut },
    Hits = #sum { (Count * Percent + 50) / 100, Percent : chance_count(Percent, Count), Percent >= Cut }.

% F1 = 2 * Hits / (Labels + Objects). Counting in Units keeps a vast scene within 32 bits.
expected_f1(Cut, (2000 * (Hits / Unit) + 2 * Usual * F1 / Unit) / ((Labels + 2 * Usual) / Unit + Objects)) :-
    kept_by_cut(Cut, Labels, Hits),
    kept_by_cut(0, _, AllHits),
    setting(coverage, Coverage),
    setting(usual_objects, Usual),
    setting(usual_f1, F1),
    Unit = 1 + AllHits / 100000,
    Objects = AllHits / Unit * 1000 / Coverage.

usual_bar(Bar) :-
    has_boxes,
    Bar = #max { Lowest : setting(lowest_bar, Lowest); F1 / 2 : expected_f1(_, F1) }.
