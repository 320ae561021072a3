% A derived label has the score of the label that it comes from.
%! load: three_models.lp
%! method: default
label("dog", Object) :- label("cat", Object).

%! holds: label_score("dog",0,899). label_score("dog",1,599).
