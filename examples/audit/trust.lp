% Side constraints on abduction.

% The thrust of business jets was copied from the engine's certificate, so look elsewhere.
trusted(Record, "thrust_per_engine_n") :- attribute(Record, "class", "business").

% Seat counts come from brochures: doubt them first, by charging for every other field.
:~ altered(Record, Field), Field != "seats". [500@0, other_field, Record, Field]
