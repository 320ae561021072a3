% A model that was fitted in format 1 has networks in place of weights for its reasons. What they
% add to the vote's log-odds is one reason here. `abduce fit` replaces them with named reasons.
%
% Reads   label_vote/3, full_company/2, under_attack/0, has_joint_network/0, predicts/3, silent/3,
%         doubt/4, say/4, all_say/4, pair/2, pair_in_use/2, relies_on/3, measured_reliability/4,
%         fitted_model/1, outvoted_pair/3, setting/2, log_odds/2, logistic/2, and the measures
%         joint_opinion/3, joint_opinion_under_attack/3, opinion/3 and opinion_under_attack/3
% Defines reason/4
#defined has_joint_network/0.

calm :- not under_attack.

% The joint network reads every model, so it is off wherever one of them has no say,
read_jointly(Class, Object) :- has_joint_network, full_company(Class, Object).
% unless that model is not accepted for the class and is outvoted, or is in use for another class.
still_read(Model, Class) :- pair(Model, Class), pair_in_use(Model, _).
still_read(Model, Class) :-
    outvoted_pair(Model, Class, Share),
    setting(outvoted_limit, Limit),
    Share >= Limit.
unheard(Model, Class, Object, Share) :-
    has_joint_network,
    still_read(Model, Class),
    not relies_on(Model, Class, _),
    measured_reliability(Model, Class, Object, Share).
read_jointly(Class, Object) :-
    unheard(_, Class, Object, _),
    all_say(Class, Object, _, Heard),
    Unheard = #count { Model : unheard(Model, Class, Object, _) },
    Heard + Unheard = #count { Model : fitted_model(Model) }.
read_apart(Class, Object) :- label_vote(Class, Object, _), not read_jointly(Class, Object).

opinion_in_force(Class, Object, Odds) :-
    calm, read_jointly(Class, Object), joint_opinion(Class, Object, Odds).
opinion_in_force(Class, Object, Odds) :-
    under_attack, read_jointly(Class, Object), joint_opinion_under_attack(Class, Object, Odds).
opinion_in_force(Class, Object, Odds) :-
    calm, read_apart(Class, Object), opinion(Class, Object, Odds).
opinion_in_force(Class, Object, Odds) :-
    under_attack, read_apart(Class, Object), opinion_under_attack(Class, Object, Odds).

% The networks also see predictions that do not vote. Their score is for the vote with those in it,
% and falls or rises in proportion without them.
seen_share(Model, Class, Object, Share) :-
    unheard(Model, Class, Object, Share),
    read_jointly(Class, Object).
seen_share(Model, Class, Object, Say) :-
    silent(Model, Class, Object),
    predicts(Model, Class, Object),
    say(Model, Class, Object, Say).
vote_as_seen(Class, Object, (Vote * Total + Backing) / (Total + More)) :-
    seen_share(_, Class, Object, _),
    label_vote(Class, Object, Vote),
    all_say(Class, Object, Total, _),
    Backing = #sum { Part, Model : seen_backing(Model, Class, Object, Part) },
    More = #sum { Share, Model : unheard(Model, Class, Object, Share), read_jointly(Class, Object) }.
seen_backing(Model, Class, Object, (1000 - Doubt) * Share) :-
    seen_share(Model, Class, Object, Share),
    predicts(Model, Class, Object),
    doubt(Model, Class, Object, Doubt).
scaled_score(Class, Object, Score) :-
    vote_as_seen(Class, Object, Whole),
    Whole > 0,
    label_vote(Class, Object, Vote),
    opinion_in_force(Class, Object, Opinion),
    log_odds(Whole, Odds),
    logistic((Odds + Opinion) / 10 * 10, Chance),
    Score = #min { 1000; Chance * Vote / Whole }.

reason(Class, Object, the_networks_opinion, Odds) :-
    opinion_in_force(Class, Object, Odds),
    not scaled_score(Class, Object, _).
reason(Class, Object, the_networks_opinion, Odds - OfVote) :-
    scaled_score(Class, Object, Score),
    label_vote(Class, Object, Vote),
    log_odds(Score, Odds),
    log_odds(Vote, OfVote).

prior_weight(the_networks_opinion, 1000).
