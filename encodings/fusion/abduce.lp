% Abduction: choose which (model, class) pairs to trust.
%
% Reads   predicts/3, assign/2, conflict/4, epsilon/1, budget/2,
%         always_accept/2, never_accept/2, must_cover/1
% Defines pair/2, accept_at/3, accept/2, clash/2
#defined always_accept/2.
#defined never_accept/2.
#defined must_cover/1.

pair(Model, Class) :- predicts(Model, Class, _).
pair(Model, Class) :- always_accept(Model, Class).

% Generate: trust a pair at one strictness, or not at all.
{ accept_at(Model, Class, Epsilon) : epsilon(Epsilon) } 1 :- pair(Model, Class).
accept(Model, Class) :- accept_at(Model, Class, _).

% Define: a conflict counts once, whichever way round it was derived.
clash((A, O), (B, P)) :- conflict(A, O, B, P), (A, O) < (B, P).
clash((B, P), (A, O)) :- conflict(A, O, B, P), (B, P) < (A, O).

% Test: the user's constraints on the hypothesis hold.
:- always_accept(Model, Class), not accept(Model, Class).
:- never_accept(Model, Class), accept(Model, Class).
:- must_cover(Object), not assign(_, Object).

% Test: Con <= Top / Bottom * Pred.
:- budget(Top, Bottom),
   #sum { Weight, clash, First, Second : clash(First, Second), Weight = Bottom;
          Weight, assign, Class, Object : assign(Class, Object), Weight = -Top } > 0.
