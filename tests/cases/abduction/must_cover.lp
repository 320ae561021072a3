% Object 4 must keep a label, which only the lesser pair can give it.
%! load: dispute.lp
%! delta: 0
%! solvers: asp ip
predicts("a", "car", 4).
must_cover(4).

%! exactly assign/2: assign("car",(1;4)).
