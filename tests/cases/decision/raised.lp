% A constraint that asks for a label raises it from below the bar.
%! load: three_models.lp
%! method: default
:- not label("dog", 2).

%! holds: label_score("dog",2,201). label("cat",0..1).
