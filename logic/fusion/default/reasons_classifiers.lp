% Reasons that join two classifiers' labels. A model that has collapsed on some kind of item gives
% that kind away, and so tells which of the others to believe.
%
% Reads   speaks/3
% Defines reason/3

% Model gives this label while Other gives Its. The two may be one model.
reason(Class, Object, given_by__while__gives(Model, Other, Its)) :-
    speaks(Model, Class, Object),
    speaks(Other, Its, Object).
