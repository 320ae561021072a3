% For rules from format 1: backs/4 and reliability/4 have not changed in the method `paper`.
%
% Reads   backs/4, reliability/4
% Defines former_backs/4, former_reliability/4

former_backs(Model, Class, Object, Weight) :- backs(Model, Class, Object, Weight).
former_reliability(Model, Class, Object, Share) :- reliability(Model, Class, Object, Share).
