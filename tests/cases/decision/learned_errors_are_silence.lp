% A prediction that an error rule flags at this ε counts as silence.
%! load: three_models.lp
%! method: default
error_at("b", "cat", 1, 0).

%! holds: silent("b","cat",1). label_vote("cat",1,300).
