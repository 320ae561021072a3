% For rules from format 1: what Π_helper assigns is a candidate, even with no trusted prediction.
%
% Reads   assign/2, trusted/3, backs/4
% Defines label_total/3

label_total(Class, Object, Total) :-
    assign(Class, Object),
    not trusted(_, Class, Object),
    Total = #sum { Weight, Model : backs(Model, Class, Object, Weight) }.
