% In a rule test that states no shares, every model has the same.
%
% Reads   model/1, detects/3
% Defines measured_reliability/4

measured_reliability(Model, Class, Object, 1000 / Models) :-
    detects(_, Class, Object),
    model(Model),
    Models = #count { Other : model(Other) }.
