% With a Π_dom of its own, only a car and a bus conflict.
%! load: dispute.lp
%! domain: own
%! delta: 0
predicts("c", "bus", 1..2).
assign(Class, Object) :- predicts(Model, Class, Object), accept(Model, Class).
conflict("bus", Object, "car", Object) :- assign("bus", Object), assign("car", Object).

%! accepted: ("b","truck"), ("c","bus")
