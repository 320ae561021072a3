% Diagnosis: the cheapest faults that explain the models' disagreement.
%
% Reads   reading_option/5, readings_clash/6, reading_assumes/5, force_fault/2
% Defines read_as/3, model_fault/2
#defined readings_clash/6.
#defined force_fault/2.

% Generate: each question about a model has one answer.
1 { read_as(Question, Model, Reading) : reading_option(Question, Model, Reading, _, _) } 1 :-
    reading_option(Question, Model, _, _, _).

% Define.
model_fault(Model, Fault) :-
    read_as(Question, Model, Reading),
    reading_assumes(Question, Model, Reading, _, Fault).
model_fault(Model, Fault) :- force_fault(Model, Fault).

% Optimise: pay for each reading, and for each two models that it leaves at odds.
:~ read_as(Question, Model, Reading),
   reading_option(Question, Model, Reading, Cost, _). [Cost@2, Question, Model]
:~ read_as(Question, M, R), read_as(Question, N, S),
   readings_clash(Question, M, R, N, S, Cost). [Cost@2, Question, M, N]

% Of equally cheap readings take the first, which is the model as written.
:~ read_as(Question, Model, Reading),
   reading_option(Question, Model, Reading, _, Rank). [Rank@1, Question, Model]

#show read_as/3.
#show model_fault/2.
