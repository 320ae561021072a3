% Abduction and its objective over groups: assign atoms that hold or fail together, counted once.
% It has the optimum of abduce.lp and objective.lp. Pairs are numbered in the order of their names,
% and group 0 holds whatever is chosen.
%
% Reads   option(Pair, Epsilon)            the pair may be accepted at this ε
%         required(Pair)
%         supports(Pair, Epsilon, Group)   accepting it makes the group hold
%         size(Group, Assignments)
%         clashes(First, Second, Conflicts)
%         cover(Cover), covers(Group, Cover)   one of the cover's groups must hold
%         budget(Top, Bottom), most(Conflicts)
% Defines accept_at/2, accept/1, holds/1, clash/3

pair(Pair) :- option(Pair, _).

% Generate.
{ accept_at(Pair, Epsilon) : option(Pair, Epsilon) } 1 :- pair(Pair).

% Define.
accept(Pair) :- accept_at(Pair, _).
holds(0).
holds(Group) :- accept_at(Pair, Epsilon), supports(Pair, Epsilon, Group).
clash(First, Second, Count) :- clashes(First, Second, Count), holds(First), holds(Second).

% Test.
:- required(Pair), not accept(Pair).
:- cover(Cover), not holds(Group) : covers(Group, Cover).
:- budget(Top, Bottom),
   #sum { Bottom * Count, First, Second : clash(First, Second, Count);
          -Top * Size, Group : holds(Group), size(Group, Size) } > 0.
:- most(Most), #sum { Count, First, Second : clash(First, Second, Count) } > Most.

% Optimise: lose the fewest assignments, then follow the tie order.
#minimize { Size@2, Group : size(Group, Size), not holds(Group); 0@2 }.
#minimize { Count@1, First, Second : clash(First, Second, Count) }.
#minimize { 1@0, Pair : pair(Pair), not accept(Pair) }.
#minimize { 1@-1 - Pair : pair(Pair), not accept(Pair) }.
#minimize { Epsilon@-1000000000 - Pair : accept_at(Pair, Epsilon), Epsilon > 0 }.

#show accept_at/2.
