% Which fields of each record were altered?
%
% Input:
%   record(Record)
%   price(Field, Cost)             what it costs to call this field altered
%   leaves(Record, Set, Cost)      the violation that the best repair of this set leaves,
%                                  with the implausibility of that repair
%   member(Set, Field)
%   trusted(Field), trusted(Record, Field)    from your own rules
% Output:
%   chosen(Record, Set)
%   altered(Record, Field)
%
% Costs are negative log-probabilities in thousandths. Records are independent, so solve many of
% them with --opt-strategy=usc,oll,3.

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

% A misspelt field would otherwise be trusted to no effect.
unknown_field(Field) :- trusted(Field), not price(Field, _).
unknown_field(Field) :- trusted(_, Field), not price(Field, _).

% Display.
#show chosen/2.
