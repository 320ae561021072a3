% For rules from format 1: the shipped bar. It need not drop for a model that is not accepted,
% because such a model now has no part in the vote.
%
% Reads   class/1, former_nothing/1
% Defines former_bar/2

former_bar(Class, Bar) :- class(Class), former_nothing(Bar).
