% For rules from format 1: ignored/2.
%
% Reads   pair/2, accept/2
% Defines former_ignored/2

former_ignored(Model, Class) :- pair(Model, Class), not accept(Model, Class).
