% Candidate conditions: the centre of the box is on a region, or off it.
%
% Reads   predicts/3, region/4, region_name/1, mapped/1
% Defines condition/4

condition(Model, Class, Object, on(Region)) :- region(Model, Class, Object, Region).

condition(Model, Class, Object, off(Region)) :-
    predicts(Model, Class, Object),
    mapped(Object),
    region_name(Region),
    not region(Model, Class, Object, Region).
