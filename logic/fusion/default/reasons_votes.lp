% Reasons from who votes. Each is zero where one model alone has a say, so weights that were learned
% from one model's images stay right for several.
%
% Reads   notable_label/3, all_say/4, model_voice/6, log_odds/2
% Defines reason/4

% From 500 for two models towards 1000 for many.
in_company(Class, Object, 1000 - 1000 / Models, Odds) :-
    all_say(Class, Object, _, Models),
    Models > 1,
    notable_label(Class, Object, Vote),
    log_odds(Vote, Odds).

reason(Class, Object, several_models_have_a_say, Degree) :- in_company(Class, Object, Degree, _).
reason(Class, Object, votes_of_several_models, Degree * Odds / 1000) :-
    in_company(Class, Object, Degree, Odds).

% A model's log-odds above those of a very weak prediction, by its share of the say.
model_sureness(Model, Class, Object, Share * (Odds + 4000) / 1000) :-
    notable_label(Class, Object, _),
    model_voice(Model, Class, Object, Belief, Share, _),
    log_odds(Belief, Odds),
    Odds > -4000.

% The mean of the log-odds, against the log-odds of the mean.
reason(Class, Object, the_models_are_surer_than_their_vote, Sum - 4000 - Odds) :-
    in_company(Class, Object, _, Odds),
    Sum = #sum { Sureness, Model : model_sureness(Model, Class, Object, Sureness) }.
