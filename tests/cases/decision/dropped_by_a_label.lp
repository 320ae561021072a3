% A rule that reads labels may drop others.
%! load: three_models.lp
%! method: default
dropped(Class, O) :- label(Class, P), inside(O, P, _).

%! exactly label/2: label("cat",0).
