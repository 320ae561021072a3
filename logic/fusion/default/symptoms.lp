% Symptoms: where the tallies are unusual, and which faults would explain that.
%
% Each question about a model has one answer, a reading. Reading 0 takes the model as written.
% Python tallies a sample of the scene under other readings, and diagnose.lp picks the cheapest.
% In `fit`, the labels take part as `truth`, and the models are compared with it alone.
%
% Reads   the tallies below, cost_of_fault/2, ruled_out_fault/2, fitted_with_fault/2, setting/2
% Defines doubtful_pair/2, explains/4, reading_assumes/5, reading_option/5, readings_clash/6
#defined fitted_with_fault/2.
#defined proposed_reading/5.
#defined forced_question/2.
#defined reading_misfit/4.
#defined box_match/5.
#defined box_gain/7.
#defined box_agreement/5.
#defined class_gain/8.
#defined class_agreement/5.
#defined twin_predictions/4.
#defined unsaid_class/3.
#defined image_trial/3.
#defined missed_stretch/7.
#defined repeated_stretch/5.
#defined tampering_signs/4.

% Where boxes lie. Other readings are tried only for two models that agree less than is usual,
% and have no third that agrees with both.
compared_pair(M, N) :- box_match(M, N, _, _, Images), setting(fewest_images, Fewest), Images >= Fewest.
close_pair(M, N) :-
    compared_pair(M, N),
    box_match(M, N, Closeness, Drift, _),
    setting(usual_closeness, Usual), Closeness >= Usual,
    setting(usual_drift, Most), Drift <= Most.
linked_pair(M, N) :- close_pair(M, N).
linked_pair(M, N) :- close_pair(M, Third), close_pair(N, Third).
doubtful_pair(M, N) :- compared_pair(M, N), M < N, not linked_pair(M, N).

% A reading helps if it brings the boxes close to another model's, by far more than chance would.
reading_helps(boxes, M, R, N, Fit) :-
    box_gain(M, R, N, Closeness, Gain, Error, Fit),
    setting(least_closeness, Least), Closeness >= Least,
    setting(least_gain, Small), Gain >= Small + 4 * Error.

% Classes. A renumbering helps if it settles far more disputes than it starts, clearly more than
% each class's second choice would, and a fair part of those that it bears on.
reading_helps(classes, M, R, N, 1000 * (Settled - Started) / Most) :-
    class_gain(M, R, N, Settled, Started, RunnerUp, Objects, ByChance),
    setting(fewest_disputes, Fewest), Settled - 3 * Started - ByChance >= Fewest,
    2 * Settled >= 3 * RunnerUp,
    3 * Settled >= Objects,
    Most = #max { 1; Other - Lost : class_gain(M, _, N, Other, Lost, _, _, _) }.

% Of the readings that help, only those that are about as good as the best are worth their cost.
reading_offered(Q, M, R) :-
    reading_helps(Q, M, R, N, Fit),
    Best = #max { Other : reading_helps(Q, M, _, N, Other) },
    setting(equal_fit, Tolerance), Fit >= Best - Tolerance.

% The faults that `fit` found need no new evidence, so they are also undone in a single frame.
reading_is_new(Q, M, R) :- proposed_reading(Q, M, R, _, Fault), not fitted_with_fault(M, Fault).
reading_is_known(Q, M, R) :- proposed_reading(Q, M, R, _, _), not reading_is_new(Q, M, R).
reading_offered(Q, M, R) :- reading_is_known(Q, M, R).

reading_assumes(Q, M, R, Kind, Fault) :-
    reading_offered(Q, M, R),
    proposed_reading(Q, M, R, Kind, Fault).

% How well two models are shown to agree: as written, or under a reading that helps one of them.
reading_shown(Q, M, R, N) :- reading_helps(Q, M, R, N, _).
reading_shown(Q, M, R, N) :- reading_is_known(Q, M, R), readings_agree(Q, M, R, N, 0, _).
readings_agree(boxes, M, R, N, S, Closeness) :- box_agreement(M, R, N, S, Closeness).
readings_agree(classes, M, R, N, S, Objects) :- class_agreement(M, R, N, S, Objects).
pair_can_agree(Q, M, N, Written, Best) :-
    readings_agree(Q, M, 0, N, 0, Written),
    M < N,
    Best = #max { Same : readings_agree(Q, M, 0, N, 0, Same);
                  One : reading_shown(Q, M, R, N), readings_agree(Q, M, R, N, 0, One);
                  Other : reading_shown(Q, N, S, M), readings_agree(Q, M, 0, N, S, Other) }.

% Two readings clash if they lose half of what the pair can gain, or a quarter of what it has.
pair_needs(Q, M, N, (Written + Best + 1) / 2) :- pair_can_agree(Q, M, N, Written, Best), Best > Written.
pair_needs(Q, M, N, 3 * Best / 4) :- pair_can_agree(Q, M, N, Best, Best).
pair_tells(classes, M, N) :-
    pair_can_agree(classes, M, N, _, Best),
    setting(fewest_disputes, Fewest), Best >= Fewest.
pair_tells(classes, M, N) :- pair_can_agree(classes, M, N, _, _), reading_is_known(classes, (M; N), _).
pair_tells(boxes, M, N) :-
    pair_can_agree(boxes, M, N, _, Best),
    setting(least_closeness, Least), Best >= Least.
readings_clash(Q, M, R, N, S, Cost) :-
    pair_tells(Q, M, N),
    pair_needs(Q, M, N, Needed),
    readings_agree(Q, M, R, N, S, Agreement),
    Agreement < Needed,
    setting(unexplained_cost, Cost).

% The other symptoms concern one model: explains(Model, Symptom, Kind, Fault). You can add more.

% Copies. Even its least sure predictions are another's. Of equals, the first by name is kept.
duplicates_model(M, N) :-
    twin_predictions(M, N, Twins, Tried),
    setting(fewest_twins, Fewest), Tried >= Fewest,
    setting(copy_share, Share), 1000 * Twins >= Share * Tried.
differs_from_model(M, N) :- twin_predictions(M, N, Twins, Tried), 2 * Twins < Tried.
duplicates_model(M, N) :-
    fitted_with_fault(M, copy_of(N)),
    model(M), model(N),
    not differs_from_model(M, N).
copied_from(M, N) :- duplicates_model(M, N), N < M.
copied_from(M, N) :- duplicates_model(M, N), not duplicates_model(N, M).
explains(M, same_as_another, copy_of, copy_of(N)) :- copied_from(M, N), not copied_from(N, _).

% It never predicts a class that another model is often sure of.
explains(M, never_says(Class), does_not_cover, does_not_cover(Class)) :-
    unsaid_class(M, Class, Others),
    setting(fewest_of_a_class, Fewest), Others >= Fewest.

% It repeats the same boxes, and those mostly miss what the others see.
explains(M, misses(First, Last), stuck_on, stuck_on(First, Last)) :-
    repeated_stretch(M, First, Last, Found, Images),
    2 * (Images - 2 * Found) >= Fewest,
    setting(fewest_misses, Fewest).

% On a stretch or a kind of image, it finds under two fifths of what it finds elsewhere.
finds_less(M, useless_on, useless_on(First, Last), Found, Images, Elsewhere, Rest) :-
    missed_stretch(M, First, Last, Found, Images, Elsewhere, Rest).
finds_less(M, useless_where, useless_where(Kind), Found, Images, All - Found, Tried - Images) :-
    trials_of_kind(M, Kind, Found, Images),
    trials_of_model(M, All, _, Tried).
explains(M, misses(Fault), Kind, Fault) :-
    finds_less(M, Kind, Fault, Found, Images, Elsewhere, Rest),
    setting(fewest_misses, Fewest),
    Images * Elsewhere / (Rest + Fewest) - 5 * Found / 2 >= Fewest.

kind_on_trial(M, Kind, Image, Outcome) :- image_trial(M, Image, Outcome), image_kind(Image, Kind).
trials_of_kind(M, Kind, Found, Images) :-
    kind_on_trial(M, Kind, _, _),
    Found = #count { Image : kind_on_trial(M, Kind, Image, found) },
    Images = #count { Image : kind_on_trial(M, Kind, Image, _) }.
trials_of_model(M, Found, Wrong, Images) :-
    image_trial(M, _, _),
    Found = #count { Image : image_trial(M, Image, found) },
    Wrong = #count { Image : image_trial(M, Image, wrong) },
    Images = #count { Image : image_trial(M, Image, _) }.

% Wherever it speaks, it is nearly always wrong.
explains(M, misses_all, useless, useless) :-
    trials_of_model(M, Found, Wrong, _),
    setting(fewest_misses, Fewest), Wrong - 2 * Found >= 2 * Fewest.

% Tampering is asked about last, once every plainer fault has been undone.
explains(M, false_labels, tampered, tampered) :-
    tampering_signs(M, Corrected, _, Predictions),
    setting(fewest_disputes, Fewest), Corrected >= Fewest + Predictions / 100.
explains(M, false_labels, tampered, tampered) :-
    tampering_signs(M, _, Outvoted, _),
    under_attack,
    setting(tampered_share, Share), Outvoted >= Share.

reading_assumes(Symptom, M, Fault, Kind, Fault) :- explains(M, Symptom, Kind, Fault).

% What each reading costs.
reading_barred(Q, M, R) :- reading_assumes(Q, M, R, Kind, _), ruled_out_fault(M, Kind).
reading_barred(Q, M, R) :- reading_assumes(Q, M, R, _, Fault), ruled_out_fault(M, Fault).
reading_barred(Q, M, R) :- reading_assumes(Q, M, R, Kind, _), not cost_of_fault(Kind, _).
reading_barred(Q, M, R) :- reading_assumes(Q, M, R, _, _), forced_question(Q, M).

reading_possible(Q, M, R) :- reading_assumes(Q, M, R, _, _), not reading_barred(Q, M, R).
reading_possible(Q, M, 0) :- readings_agree(Q, M, 0, _, 0, _).
reading_possible(Q, M, 0) :- reading_assumes(Q, M, _, _, _).

reading_pays(Q, M, R, Kind, Cost) :-
    reading_assumes(Q, M, R, Kind, _),
    cost_of_fault(Kind, Cost),
    not reading_is_known(Q, M, R).
reading_pays(Symptom, M, 0, unexplained, Cost) :-
    explains(M, Symptom, _, _),
    setting(unexplained_cost, Cost).
reading_pays(Q, M, 0, mended_since_fit, Cost) :-
    reading_is_known(Q, M, _),
    setting(mended_cost, Cost).
% A reading is less likely if another suits what `fit` saw, or the images' sizes, clearly better.
reading_pays(Q, M, R, misfit, Cost) :-
    reading_misfit(Q, M, R, Distance),
    reading_misfit(Q, M, _, Less),
    setting(clear_misfit, Clear), Distance >= Less + Clear,
    setting(misfit_cost, Cost).

reading_option(Q, M, R, Cost, Rank) :-
    reading_possible(Q, M, R),
    Cost = #sum { Part, Why : reading_pays(Q, M, R, Why, Part) },
    Rank = #count { Other : reading_possible(Q, M, Other), Other < R }.
