% Which fields of each record were altered?
%
% Input:
%   record(Record)
%   price(Field, Cost)             what it costs to call this field altered
%   leaves(Record, Set, Cost)      the violation that the best repair of this set leaves,
%                                  with the implausibility of that repair
%   member(Set, Field)
%   attribute(Name)                declared in words, so that no number repairs it
%   contradicted(Record, Name)     an image shows another value of this attribute
%   trusted(Field), trusted(Record, Field)    from your own rules
% Output:
%   chosen(Record, Set)
%   altered(Record, Field)
%   corrected(Record, Name)
%
% Costs are negative log-probabilities in thousandths. Records are independent, so solve many of
% them with --opt-strategy=usc,oll,3.

#defined attribute/1.
#defined contradicted/2.
#defined trusted/1.
#defined trusted/2.

% Generate: at most one set of fields explains each record.
{ chosen(Record, Set) : leaves(Record, Set, _) } 1 :- record(Record).

% Define.
altered(Record, Field) :- chosen(Record, Set), member(Set, Field).
explained(Record) :- chosen(Record, _).

% Test: a trusted field is never altered.
:- altered(_, Field), trusted(Field).
:- altered(Record, Field), trusted(Record, Field).

% First explain every record that can be explained, then do so at the least cost.
:~ record(Record), not explained(Record). [1@1, Record]
:~ altered(Record, Field), price(Field, Cost). [Cost@0, price, Record, Field]
:~ chosen(Record, Set), leaves(Record, Set, Cost). [Cost@0, leaves, Record]

% A contradicted attribute is corrected, unless it is trusted.
{ corrected(Record, Name) } :-
    contradicted(Record, Name), not trusted(Name), not trusted(Record, Name).
:~ contradicted(Record, Name), not corrected(Record, Name). [1@1, Record, Name]

% A misspelt field would otherwise be trusted to no effect.
unknown_field(Field) :- trusted(Field), not price(Field, _), not attribute(Field).
unknown_field(Field) :- trusted(_, Field), not price(Field, _), not attribute(Field).

% Display.
#show chosen/2.
#show corrected/2.
