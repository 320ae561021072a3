% The score is still a chance when a model is barred.
%! load: three_models.lp
%! method: default
never_accept("c", Class) :- class(Class).

%! holds: label_score("cat",0,899). label_score("cat",1,899).
