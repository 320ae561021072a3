% A say: on each class and object, a model speaks, is silent, or has no say.
%
% A model that was not run has none. Nor has one that does not cover the class, is not accepted for
% it, is at fault there, or is withdrawn by error/3.
% A prediction that error_at/4 flags counts as silence.
%
% Reads   trusted/3, predicts/3, pair/2, relies_on/3, measured_reliability/4, never_accept/2,
%         on_image/2, model_fault/2, at_fault_on/2, and any of these that you state or derive:
%           error(Model, Class, Object)               no_say(Model, Class, Object)
%           does_not_cover(Model, Class)              model_weight(Model, Weight)
%           reliability(Model, Class, Object, Share)  in place of the measured share
% Defines candidate_label/2, no_say/3, say/4
#defined does_not_cover/2.
#defined model_weight/2.
#defined model_fault/2.
#defined at_fault_on/2.
#defined ruled_out_fault/2.

candidate_label(Class, Object) :- trusted(_, Class, Object).

no_say(Model, Class, Object) :- error(Model, Class, Object).
no_say(Model, Class, Object) :- at_fault_on(Model, Object), candidate_label(Class, Object).

uncovered_class(Model, Class) :- model_fault(Model, does_not_cover(Class)).
uncovered_class(Model, Class) :-
    does_not_cover(Model, Class),
    not ruled_out_fault(Model, does_not_cover),
    not ruled_out_fault(Model, does_not_cover(Class)).
no_say(Model, Class, Object) :-
    uncovered_class(Model, Class),
    candidate_label(Class, Object),
    not trusted(Model, Class, Object).

% If none of a model's predictions of a class is used, its silence on that class means nothing.
% If none of its predictions is used at all, it is as if it had not run.
unflagged_pair(Model, Class) :- predicts(Model, Class, Object), not error(Model, Class, Object).
unflagged_pair(Model, Class) :- always_accept(Model, Class).
pair_in_use(Model, Class) :- unflagged_pair(Model, Class), relies_on(Model, Class, _).

set_aside(Model, Class) :- never_accept(Model, Class).
set_aside(Model, Class) :- model_weight(Model, 0), class(Class).
set_aside(Model, Class) :- pair(Model, Class), not pair_in_use(Model, Class).
set_aside(Model, Class) :- pair(Model, _), not pair_in_use(Model, _), class(Class).
no_say(Model, Class, Object) :- set_aside(Model, Class), candidate_label(Class, Object).

% The same holds for an image on which all its predictions are errors.
unflagged_image(Model, Image) :-
    predicts(Model, Class, Object),
    not error(Model, Class, Object),
    on_image(Object, Image).
flagged_image(Model, Image) :-
    error(Model, Class, Object),
    predicts(Model, Class, Object),
    on_image(Object, Image),
    not unflagged_image(Model, Image).
no_say(Model, Class, Object) :-
    flagged_image(Model, Image),
    on_image(Object, Image),
    candidate_label(Class, Object).

% You can read reliability/4 as well as define it. A value other than the measured one is yours.
reliability(Model, Class, Object, Share) :- measured_reliability(Model, Class, Object, Share).
own_reliability(Model, Class, Object, Share) :-
    reliability(Model, Class, Object, Share),
    not measured_reliability(Model, Class, Object, Share).

vote_share(Model, Class, Object, Share) :- own_reliability(Model, Class, Object, Share).
vote_share(Model, Class, Object, Share) :-
    measured_reliability(Model, Class, Object, Share),
    not own_reliability(Model, Class, Object, _).
% Nothing is measured for a class that only a correction of yours gives the object.
vote_share(Model, Class, Object, Share) :-
    corrected(_, _, Object, Class),
    not measured_reliability(_, Class, Object, _),
    model(Model),
    not own_reliability(Model, Class, Object, _),
    Share = #max { Other : measured_reliability(Model, _, Object, Other) }.

% How much a model's word or silence weighs.
say(Model, Class, Object, Share) :-
    vote_share(Model, Class, Object, Share),
    Share > 0,
    not model_weight(Model, _),
    not no_say(Model, Class, Object).
say(Model, Class, Object, (Share * Weight + 999) / 1000) :-
    model_weight(Model, Weight),
    vote_share(Model, Class, Object, Share),
    Share * Weight > 0,
    not no_say(Model, Class, Object).
