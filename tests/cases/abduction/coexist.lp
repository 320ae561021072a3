% Π_dom: classes that may coexist do not conflict, in whichever order that is stated.
%! load: dispute.lp
%! delta: 0
%! solvers: asp ip hs
coexist("truck", "car").

%! pred: 4
%! exactly exclusive/2:
