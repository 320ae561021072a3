% At most one cat. Giving up the surer one costs least, since that object is nearly as good a dog.
%! method: paper
detects("a", "cat", 0).  score("a", "cat", 0, 900).
detects("b", "dog", 0).  score("b", "dog", 0, 850).
detects("a", "cat", 1).  score("a", "cat", 1, 700).
:- label("cat", O), label("cat", P), O < P.

%! exactly label/2: label("dog",0). label("cat",1).
