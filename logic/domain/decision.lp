% Decision: for each object, choose among its assigned classes and "nothing is here".
%
% Reads   assign/2, backs/4, nothing/1, accept/2, pair/2, model/1, exclusive/2, incompatible/4,
%         kind_of/2, tie_break/1
% Defines bar/2, viable/2, beaten/2, label/2

% A model that is not trusted for a class has no say for it or against it, so the bar drops.
ignored(Model, Class) :- pair(Model, Class), not accept(Model, Class).

bar(Class, Weight * (Models - Ignored) / Models) :-
    class(Class),
    nothing(Weight),
    Models = #count { Model : model(Model) },
    Ignored = #count { Model : ignored(Model, Class) }.

% A class is viable when its backing reaches the weight of "nothing is here".
viable(Class, Object) :-
    assign(Class, Object),
    bar(Class, Bar),
    #sum { Weight, Model : backs(Model, Class, Object, Weight) } >= Bar.

% Of two viable labels that conflict, the better backed wins, and then the first by name.
contest(A, Object, B, Object) :- viable(A, Object), viable(B, Object), exclusive(A, B).
contest(A, O, B, P) :- incompatible(A, O, B, P), viable(A, O), viable(B, P), (A, O) < (B, P).
contest(B, P, A, O) :- incompatible(A, O, B, P), viable(A, O), viable(B, P), (B, P) < (A, O).

upset(A, O, B, P) :-
    contest(A, O, B, P),
    #sum { Weight, Model, second : backs(Model, B, P, Weight);
           -Weight, Model, first : backs(Model, A, O, Weight) } > 0.

lost(A, O) :- upset(A, O, B, P).
lost(B, P) :- contest(A, O, B, P), not upset(A, O, B, P).
beaten(Class, Object) :- lost(Class, Object).

% The more specific class is the label, unless it lost a contest of its own.
beaten(General, Object) :-
    kind_of(Kind, General),
    viable(General, Object),
    viable(Kind, Object),
    not lost(Kind, Object).

label(Class, Object) :- viable(Class, Object), not beaten(Class, Object).
label(Class, Object) :- tie_break(0), viable(Class, Object).
