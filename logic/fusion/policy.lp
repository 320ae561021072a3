% Policy: every limit that the rules and the measures apply, in thousandths.
%
% Edit a default here, or override it in a file of your own:
%
%   set(lowest_bar, 300).           any name below
%   model_weight("lidar", 2000).    twice the say that it would have; 0 gives it none
%   class_cost("person", 250).      a false person costs a quarter of a missed one
%   bar("person", 700).             the score that this class needs
%   nothing(700).                   the score that every class needs
%
% Reads   set/2, learned/2
% Defines setting/2
#defined set/2.
#defined learned/2.

% Grouping. Boxes of one label show one thing if their IoU is this high,
default(same_label_iou, 600).
% and so do groups of them at this IoU,
default(joining_iou, 420).
% unless the models that see both hold this share of the weaker group's scores.
default(seen_apart, 800).
% Different labels need more to be one object, since a rider overlaps the horse.
default(same_object_iou, 700).
% From this IoU, different labels are rivals that weigh against each other.
default(rival_iou, 500).
% The method `paper` joins each box to a surer one at this IoU, whatever the labels.
default(paper_iou, 500).

% Correction. A label is put right when this is the chance that it was changed.
default(correction_limit, 500).
% A sound model's box speaks for a forged one at this IoU.
default(witness_iou, 500).

% Attack. A model is not trusted for a class that it is overruled on this much more than others.
default(outvoted_limit, 400).
% The scene is under attack if its share of disputed objects is above
% usual_dispute * attack_factor + attack_margin.
default(attack_factor, 2000).
default(attack_margin, 30).

% Diagnosis. Leaving a symptom unexplained, or two models at odds, costs this. See faults.lp.
default(unexplained_cost, 1000).
% It costs this to assume that a fault which `fit` found has since been mended,
default(mended_cost, 10).
% and this to read a model so that it is this much less like what `fit` saw than it could be.
default(misfit_cost, 120).
default(clear_misfit, 100).
% No new fault is looked for in fewer images than this.
default(fewest_images, 8).
% Two sound models' surest boxes have at least this mean IoU, and lie no further apart in scale.
default(usual_closeness, 600).
default(usual_drift, 25).
% Another reading of the boxes must reach this mean IoU, and gain this much beyond chance.
default(least_closeness, 400).
default(least_gain, 30).
% Readings whose fit differs by no more than this are told apart by their cost.
default(equal_fit, 10).
% The counts that it takes to show a renumbering, a useless stretch, an uncovered class and a copy.
default(fewest_disputes, 16).
default(fewest_misses, 10).
default(fewest_of_a_class, 50).
default(fewest_twins, 30).
% A copy shares this much of another model's least sure predictions.
default(copy_share, 850).
% Under attack, a model counts as tampered with if this share of its sure votes is overruled.
default(tampered_share, 100).

% The shipped reasons look at a box with this vote,
default(notable_vote, 20).
% and another box counts among its surroundings with this one.
default(neighbour_vote, 100).

% The bar is half of the best F1 in reach, and no lower than this.
default(lowest_bar, 200).
% That F1 is drawn towards usual_f1 by so many objects, so that one frame cannot move it far.
default(usual_objects, 200).

% `fit` learns these three, so on a fitted model change them with set/2 or in default/weights.lp.
default(usual_dispute, 50).
default(usual_f1, 700).
% The share of true objects that get a right candidate.
default(coverage, 880).

% Your value comes first, then what `fit` learned, then the default.
setting(Name, Value) :- set(Name, Value).
setting(Name, Value) :- learned(Name, Value), not set(Name, _).
setting(Name, Value) :- default(Name, Value), not set(Name, _), not learned(Name, _).
