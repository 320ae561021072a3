% Display: the hypothesis, and what the decision rules make of it. `abduce answer` reads these.
%
% Reads   accept_at/3, label/2, label_score/3, speaks/3, corrected/4, outdated/3
#defined label/2.
#defined label_score/3.
#defined speaks/3.
#defined corrected/4.

#show accept_at/3.
#show label/2.
#show label_score/3.
#show corrected/4.
#show outdated/3.
#show speaks(Model, Class, Object) : label(Class, Object), speaks(Model, Class, Object).
