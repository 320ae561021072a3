% When a false dog costs little, a weak one is worth giving.
%! load: three_models.lp
%! method: default
class_cost("dog", 250).

%! holds: label("dog",2).
