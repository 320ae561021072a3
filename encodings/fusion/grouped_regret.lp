% An addition to grouped.lp that lets the solver prune by a dual bound.
%
% A state is one way to choose the pairs of a class. Each state, and each count of the groups that
% hold in a clique of rivals, falls short of the bound by a known regret. A hypothesis can reach the
% Pred that is sought only if its regrets fit in the room that the bound leaves.
%
% Reads   state(Class, State, Step)    states 0, 1, ... each have Step more regret than the last
%         picks(Class, State, Pair, Epsilon)
%         member(Clique, Place, Group)
%         surplus(Clique, N, Regret)   due if N or more of the clique's groups hold
%         shortfall(Clique, N, Regret) due if fewer do
%         room(Room)
% Defines reaches/2, in_state/2

% Generate: one state for each class, by how far up its list the class goes.
reaches(Class, 0) :- state(Class, 0, _).
{ reaches(Class, State + 1) } :- reaches(Class, State), state(Class, State + 1, _).
in_state(Class, State) :- reaches(Class, State), not reaches(Class, State + 1).

% Test: a class accepts just what its state picks.
offers(Class, Pair, Epsilon) :- picks(Class, _, Pair, Epsilon).
skips(Class, State, Pair, Epsilon) :-
    offers(Class, Pair, Epsilon), state(Class, State, _), not picks(Class, State, Pair, Epsilon).
:- offers(Class, Pair, Epsilon), accept_at(Pair, Epsilon),
   not in_state(Class, State) : picks(Class, State, Pair, Epsilon).
:- offers(Class, Pair, Epsilon), not accept_at(Pair, Epsilon),
   not in_state(Class, State) : skips(Class, State, Pair, Epsilon).
:- in_state(Class, State), picks(Class, State, Pair, Epsilon), not accept_at(Pair, Epsilon).
:- in_state(Class, State), skips(Class, State, Pair, Epsilon), accept_at(Pair, Epsilon).

% Test: the regrets fit.
counted(Clique, N) :- surplus(Clique, N, _).
counted(Clique, N) :- shortfall(Clique, N, _).
at_least(Clique, N) :- counted(Clique, N), N #count { Place : member(Clique, Place, Group), holds(Group) }.
:- room(Room),
   #sum { Step, state, Class, State : state(Class, State, Step), reaches(Class, State);
          Regret, clique, Clique, N : surplus(Clique, N, Regret), at_least(Clique, N);
          Regret, clique, Clique, N : shortfall(Clique, N, Regret), not at_least(Clique, N) } > Room.
