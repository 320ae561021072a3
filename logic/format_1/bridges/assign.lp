% For rules from format 1: only what Π_helper assigns can be a label.
%
% Reads   chance/3, assign/2
% Defines dropped/2

dropped(Class, Object) :- chance(Class, Object, _), not assign(Class, Object).
