% A model whose predictions are all errors has no say, even where it is silent.
%! load: three_models.lp
%! method: default
error(("b"; "c"), Class, Object) :- predicts(_, Class, Object), Class != "dog".

%! holds: no_say("c","dog",2). label_score("dog",2,599). label_score("cat",1,899).
