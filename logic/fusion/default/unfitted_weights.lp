% What the reasons are worth with no `fit`, in thousandths of log-odds.
%
% Defines learned_weight/2

learned_weight(several_models_have_a_say, 450).
learned_weight(the_models_are_surer_than_their_vote, 500).
learned_weight(another_of_its_class_is_here, 600).
learned_weight(on_a_surer_box, -1600).
learned_weight(around_a_surer_box, -900).
learned_weight(a_surer_rival_label, -1300).
