% A rule test. usage: abduce test examples/engines_compared
%! load: scene.lp
%! load: rules.lp
%! delta: 0
%! solvers: asp ip
%! exactly error/3: error("rain","bus",3).
%! holds: assign("car",3).
%! pred: 5
