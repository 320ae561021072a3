% Model a calls object 1 a car. Model b calls it and two others trucks.
predicts("a", "car", 1).
predicts("b", "truck", 1..3).
