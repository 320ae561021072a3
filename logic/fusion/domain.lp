% Π_dom: which assignments cannot hold together.
%
% Reads   class/1, assign/2, and any of these that you state or derive:
%           coexist(A, B)             one object may have both classes
%           is_a(Kind, General)       for example is_a("truck", "vehicle")
%           incompatible(A, O, B, P)  class A on object O conflicts with class B on object P
% Defines kind_of/2, exclusive/2, conflict/4
#defined coexist/2.
#defined is_a/2.
#defined incompatible/4.

kind_of(Kind, General) :- is_a(Kind, General).
kind_of(Kind, General) :- is_a(Kind, Middle), kind_of(Middle, General).

% Two classes exclude each other unless they may coexist or one is a kind of the other.
exclusive(A, B) :-
    class(A), class(B), A < B,
    not coexist(A, B), not coexist(B, A),
    not kind_of(A, B), not kind_of(B, A).

conflict(A, Object, B, Object) :- assign(A, Object), assign(B, Object), exclusive(A, B).
conflict(A, O, B, P) :- assign(A, O), assign(B, P), incompatible(A, O, B, P).
