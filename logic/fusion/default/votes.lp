% The vote for a label: the mean of the models' beliefs by their say, with silence as zero.
%
% Reads   trusted/3, doubt/4, corrected/4, say/4, candidate_label/2, kind_of/2, class/1, fitted_model/1
% Defines speaks/3, silent/3, all_say/4, full_company/2, backs/4, label_vote/3

% A corrected prediction takes its belief along. "vehicle" and "truck" back each other.
related(A, B) :- kind_of(A, B), class(A), class(B).
related(A, B) :- kind_of(B, A), class(A), class(B).

counts_for(Model, Said, Object, Class) :-
    corrected(Model, Said, Object, Class),
    trusted(Model, Class, Object).
counts_for(Model, Said, Object, Class) :-
    related(Said, Class),
    trusted(Model, Said, Object),
    candidate_label(Class, Object).

% The chance that the label is right, judged from one model alone.
model_belief(Model, Class, Object, 1000 - Doubt) :-
    trusted(Model, Class, Object),
    doubt(Model, Class, Object, Doubt),
    not counts_for(Model, _, Object, Class).
model_belief(Model, Class, Object, 1000 - Doubt) :-
    counts_for(Model, _, Object, Class),
    Doubt = #min { Own : trusted(Model, Class, Object), doubt(Model, Class, Object, Own);
                   Other : counts_for(Model, Said, Object, Class), doubt(Model, Said, Object, Other) }.

all_say(Class, Object, Total, Models) :-
    candidate_label(Class, Object),
    Total = #sum { Say, Model : say(Model, Class, Object, Say) },
    Models = #count { Say, Model : say(Model, Class, Object, Say) }.

% Every model that was fitted has a say.
full_company(Class, Object) :-
    all_say(Class, Object, _, Models),
    Models > 1,
    Models = #count { Model : fitted_model(Model) }.

% Share is the model's part of all the say, and Backing is that part of its belief.
model_voice(Model, Class, Object, Belief, Share, Backing) :-
    model_belief(Model, Class, Object, Belief),
    say(Model, Class, Object, Say),
    all_say(Class, Object, Total, _),
    Share = (1000 * Say + Total / 2) / Total,
    Backing = (Belief * Say + Total / 2) / Total.

speaks(Model, Class, Object) :- model_voice(Model, Class, Object, _, _, _).
silent(Model, Class, Object) :-
    candidate_label(Class, Object),
    say(Model, Class, Object, _),
    not speaks(Model, Class, Object).

backs(Model, Class, Object, Backing) :- model_voice(Model, Class, Object, _, _, Backing).

all_backing(Class, Object, Sum) :-
    backs(_, Class, Object, _),
    Sum = #sum { Backing, Model : backs(Model, Class, Object, Backing) }.

label_vote(Class, Object, Sum) :- all_backing(Class, Object, Sum), 0 <= Sum <= 1000.
label_vote(Class, Object, 1000) :- all_backing(Class, Object, Sum), Sum > 1000.
