% A choice of your own is settled among the labels, by your weak constraints.
%! load: three_models.lp
%! method: default
{ drop(Class, Object) } :- viable(Class, Object), inside(Object, _, _).
beaten(Class, Object) :- drop(Class, Object).
:~ drop(Class, Object). [1, Class, Object]
:~ label(Class, O), label(Class, P), inside(O, P, _). [2, O, P]

%! exactly label/2: label("cat",0).
%! exactly drop/2: drop("cat",1).
%! pred: 3
