% In a rule test that states no doubts, scores are taken at their word. With no score, it is sure.
%
% Reads   detects/3, score/4
% Defines doubt/4
#defined score/4.

doubt(Model, Class, Object, 1000 - Score) :- score(Model, Class, Object, Score).
doubt(Model, Class, Object, 0) :- detects(Model, Class, Object), not score(Model, Class, Object, _).
