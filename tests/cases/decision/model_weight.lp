% With four times the say, a has two thirds of the vote.
%! load: three_models.lp
%! method: default
model_weight("a", 4000).

%! holds: label_vote("dog",2,400).
