% Names: with no scene to list them, the models and classes are those that the predictions mention.
%
% Reads   predicts/3
% Defines model/1, class/1
#defined predicts/3.

model(Model) :- predicts(Model, _, _).
class(Class) :- predicts(_, Class, _).
