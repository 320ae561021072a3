% Abduction over groups of assign atoms that hold or fail together.
{ accept_at(Pair, Epsilon) : option(Pair, Epsilon) } 1 :- option(Pair, _).
accept(Pair) :- accept_at(Pair, _).
holds(Group) :- accept_at(Pair, Epsilon), supports(Pair, Epsilon, Group).
clash(First, Second, Count) :- clashes(First, Second, Count), holds(First), holds(Second).
:- required(Pair), not accept(Pair).
:- cover(Cover), not holds(Group) : covers(Group, Cover).
:- budget(Top, Bottom),
   #sum { Bottom * Count, First, Second : clash(First, Second, Count);
          -Top * Size, Group : holds(Group), size(Group, Size) } > 0.
#minimize { Size@2, Group : size(Group, Size), not holds(Group); 0@2 }.
#minimize { Count@1, First, Second : clash(First, Second, Count) }.
#minimize { 1@0, Pair : option(Pair, _), not accept(Pair) }.
#minimize { 1@-1-Pair : option(Pair, _), not accept(Pair) }.
#minimize { Epsilon@-1000000-Pair : accept_at(Pair, Epsilon), Epsilon > 0 }.
#show accept_at/2.
