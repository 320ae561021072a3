% What an exported task prints: the fields of each record's best explanation.

suspect(Name, Field) :- altered(Record, Field), name(Record, Name).
suspect(Name, Attribute) :- corrected(Record, Attribute), name(Record, Name).

#show suspect/2.
