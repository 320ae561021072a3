% A model that was fitted in format 1 has networks in place of weights for its reasons. What they
% add to the vote's log-odds is one reason here. `abduce fit` replaces them with named reasons.
%
% Reads   label_vote/3, full_company/2, under_attack/0, has_joint_network/0, and the measures
%         joint_opinion/3, joint_opinion_under_attack/3, opinion/3 and opinion_under_attack/3
% Defines reason/4
#defined has_joint_network/0.

calm :- not under_attack.

% The joint network reads every model, so it is off wherever one of them has no say.
read_jointly(Class, Object) :- has_joint_network, full_company(Class, Object).
read_apart(Class, Object) :- label_vote(Class, Object, _), not read_jointly(Class, Object).

reason(Class, Object, the_networks_opinion, Odds) :-
    calm, read_jointly(Class, Object), joint_opinion(Class, Object, Odds).
reason(Class, Object, the_networks_opinion, Odds) :-
    under_attack, read_jointly(Class, Object), joint_opinion_under_attack(Class, Object, Odds).
reason(Class, Object, the_networks_opinion, Odds) :-
    calm, read_apart(Class, Object), opinion(Class, Object, Odds).
reason(Class, Object, the_networks_opinion, Odds) :-
    under_attack, read_apart(Class, Object), opinion_under_attack(Class, Object, Odds).

prior_weight(the_networks_opinion, 1000).
