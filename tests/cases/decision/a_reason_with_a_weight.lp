% A reason adds its weight to the log-odds, and a graded one its share of that.
%! load: three_models.lp
%! method: default
reason("dog", 2, on_a_lead).  weight(on_a_lead, 2000).
reason("cat", 1, blurred, 500).  weight(blurred, -4000).

%! holds: score_term("dog",2,on_a_lead,2000). score_term("cat",1,blurred,-2000).
%! exactly label/2: label("cat",0). label("dog",2).
