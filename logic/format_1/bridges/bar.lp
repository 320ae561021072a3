% For rules from format 1: of several bars the lowest counts, and a class with none gets no label.
%
% Reads   usual_bar/1, class/1, former_bar/2
% Defines former_nothing/1, bar/2
#defined former_bar/2.

former_nothing(Bar) :- usual_bar(Bar).

lowest_former_bar(Class, Lowest) :-
    class(Class),
    Lowest = #min { 1000000; Bar : former_bar(Class, Bar) }.
bar(Class, Bar) :- lowest_former_bar(Class, Bar), not usual_bar(Bar).
