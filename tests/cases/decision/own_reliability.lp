% A share of your own takes the place of the measured one.
%! load: three_models.lp
%! method: default
reliability("c", "cat", 1, 0).

%! holds: label_vote("cat",1,900). label_vote("dog",2,200).
