% The score: each reason adds its weight to the label's log-odds, in thousandths. The logistic
% function, 1 / (1 + e^-x), turns that total into the chance that the label is right.
%
% Reads   label_vote/3, log_odds/2, logistic/2, learned_weight/2, prior_weight/2, setting/2,
%         attack_shift/2, under_attack/0, has_boxes/0, and any of these that you state or derive:
%           reason(Class, Object, Name)          something that bears on the label
%           reason(Class, Object, Name, Degree)  the same by degrees, where 1000 is in full
%           weight(Name, Weight)                 in place of the learned weight
% Defines notable_label/3, weight_in_force/2, score_term/4, label_total/3, chance/3
#defined reason/3.
#defined weight/2.
#defined learned_weight/2.
#defined attack_shift/2.

% The first reason is the vote itself.
reason(Class, Object, votes, Odds) :- label_vote(Class, Object, Vote), log_odds(Vote, Odds).
prior_weight(votes, 1000).

% The other shipped reasons pass over the many candidates that have next to no vote.
notable_label(Class, Object, Vote) :-
    label_vote(Class, Object, Vote),
    setting(notable_vote, Least),
    Vote >= Least.
notable_label(Class, Object, Vote) :- not has_boxes, label_vote(Class, Object, Vote).

% Your weight comes first. Otherwise it is the learned one, or the one that learning starts from,
% with what `fit` found to change under attack.
calm_weight(Name, Weight) :- learned_weight(Name, Weight).
calm_weight(Name, Weight) :- prior_weight(Name, Weight), not learned_weight(Name, _).

weight_in_force(Name, Weight) :- weight(Name, Weight).
weight_in_force(Name, Weight + Shift) :-
    calm_weight(Name, Weight),
    not weight(Name, _),
    Shift = #sum { By : under_attack, attack_shift(Name, By) }.

score_term(Class, Object, Name, Weight) :-
    reason(Class, Object, Name),
    weight_in_force(Name, Weight).
score_term(Class, Object, Name, Weight * Degree / 1000) :-
    reason(Class, Object, Name, Degree),
    weight_in_force(Name, Weight).

label_total(Class, Object, Total) :-
    label_vote(Class, Object, _),
    Total = #sum { Weight, Name : score_term(Class, Object, Name, Weight) }.

% logistic/2 is a table from -8000 to 8000 in steps of ten.
chance(Class, Object, Chance) :- label_total(Class, Object, Total), logistic(Total / 10 * 10, Chance).
chance(Class, Object, 500 + 500 * Total / |Total|) :-
    label_total(Class, Object, Total),
    |Total| > 8000.
