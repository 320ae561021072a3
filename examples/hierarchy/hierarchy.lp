% A truck is a kind of vehicle, and so is a car. Π_dom then lets either stand beside "vehicle",
% the two labels back each other, and the decision keeps the more specific one.
is_a("truck", "vehicle").
is_a("car", "vehicle").
