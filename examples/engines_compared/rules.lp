% The rain model's faint buses are reflections.
error("rain", "bus", Object) :- score("rain", "bus", Object, Score), Score < 300.
