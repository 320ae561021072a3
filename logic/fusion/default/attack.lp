% Signs of attack in how the models' labels disagree.
%
% Reads   outvoted_pair/3, disputed_share/1, has_boxes/0, force_fault/2, ruled_out_fault/2, setting/2
% Defines never_accept/2, under_attack/0
#defined outvoted_pair/3.
#defined disputed_share/1.
#defined force_fault/2.
#defined ruled_out_fault/2.

% Do not trust a model for a class on which the others overrule it far more than is usual here.
never_accept(Model, Class) :-
    outvoted_pair(Model, Class, Share),
    setting(outvoted_limit, Limit),
    Share >= Limit,
    not always_accept(Model, Class),
    not ruled_out_fault(Model, tampered).

% Far more objects have a strong rival label than is usual.
under_attack :-
    has_boxes,
    disputed_share(Share),
    setting(usual_dispute, Usual),
    setting(attack_factor, Factor),
    setting(attack_margin, Margin),
    Share > Usual * Factor / 1000 + Margin,
    model(Model),
    not ruled_out_fault(Model, tampered).
under_attack :- has_boxes, force_fault(Model, tampered), model(Model).
