% One model in three is not enough for the dog.
%! load: three_models.lp
%! method: default
%! solvers: asp ip

%! exactly label_score/3: label_score("cat",0,899). label_score("cat",1,599).
%! holds: silent("c","cat",1). chance("dog",2,201).
