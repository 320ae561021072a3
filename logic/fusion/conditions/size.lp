% Candidate conditions: the box has an unusual size or shape for its class.
%
% Reads   box_area/4, box_aspect/4, size_prior/4
% Defines condition/4
%
% size_prior(Class, Measure, Rank, Value): Rank in a thousand true objects lie below Value.

condition(Model, Class, Object, small(Rank)) :-
    box_area(Model, Class, Object, Area),
    size_prior(Class, area, Rank, Limit),
    Rank < 500, Area < Limit.

condition(Model, Class, Object, large(Rank)) :-
    box_area(Model, Class, Object, Area),
    size_prior(Class, area, Rank, Limit),
    Rank > 500, Area > Limit.

condition(Model, Class, Object, narrow(Rank)) :-
    box_aspect(Model, Class, Object, Aspect),
    size_prior(Class, aspect, Rank, Limit),
    Rank < 500, Aspect < Limit.

condition(Model, Class, Object, wide(Rank)) :-
    box_aspect(Model, Class, Object, Aspect),
    size_prior(Class, aspect, Rank, Limit),
    Rank > 500, Aspect > Limit.
