% Display: the hypothesis, and what the decision rules make of it.
%
% Reads   accept_at/3, label/2
#defined label/2.

#show accept_at/3.
#show label/2.
