% Silence means nothing from models that do not know the class.
%! load: three_models.lp
%! method: default
does_not_cover(("b"; "c"), "dog").

%! holds: label_score("dog",2,599).
