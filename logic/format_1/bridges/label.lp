% For rules from format 1: a label that they derive keeps its own score.
%
% Reads   former_label/2
% Defines prevails/2

prevails(Class, Object) :- former_label(Class, Object).
