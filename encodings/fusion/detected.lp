% Names: in a rule test, the models, classes and objects are those that the detections mention.
%
% Reads   detects/3
% Defines model/1, class/1, object/1
#defined detects/3.

model(Model) :- detects(Model, _, _).
class(Class) :- detects(_, Class, _).
object(Object) :- detects(_, _, Object).
