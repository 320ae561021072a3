% A setting overrides the default of policy.lp.
%! load: three_models.lp
%! method: default
set(lowest_bar, 650).

%! exactly label/2: label("cat",0).
