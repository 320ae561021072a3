% Objective: the most assignments, and an order on ties that leaves exactly one best hypothesis.
%
% Reads   pair/2, accept/2, accept_at/3, assign/2, clash/2
% Defines pair_rank/3
%
% Your own #minimize statements, at a priority from 0 up, come after Pred and Con and before the
% rest of the tie order.
#const pred_priority = 1000001.
#const conflict_priority = 1000000.
#const size_priority = -1.
#const name_priority = -2.
#const epsilon_priority = -1000000.

% The term of weight 0 gives a cost even to a scene with no predictions.
#maximize { 1@pred_priority, Class, Object : assign(Class, Object); 0@pred_priority }.

% Ties go to fewer conflicts, then to more accepted pairs,
#minimize { 1@conflict_priority, First, Second : clash(First, Second) }.
#maximize { 1@size_priority, Model, Class : accept(Model, Class) }.

% then to the pairs that come first by model and class name,
pair_rank(Model, Class, Rank) :-
    pair(Model, Class),
    Rank = #count { M, C : pair(M, C), (M, C) < (Model, Class) }.
#maximize { 1@name_priority - Rank : accept(Model, Class), pair_rank(Model, Class, Rank) }.

% and then, pair by pair, to the lower ε.
#minimize { Epsilon@epsilon_priority - Rank :
            accept_at(Model, Class, Epsilon), pair_rank(Model, Class, Rank),
            epsilon(Other), Other != Epsilon }.
