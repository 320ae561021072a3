% Faults: what may be wrong with a model, and what it costs to assume so.
%
% Edit them here, or in a file of your own:
%
%   force_fault("ssd300", box_form(corners)).    it has this fault, whatever the evidence
%   forbid_fault("lidar", scaled).               it has no fault of this kind
%   forbid_fault("lidar", images_late(1)).       it does not have this one
%   fault_cost(images_late, 100).                what this kind costs
%
% Reads   model/1, image_property/3, setting/2
% Defines cost_of_fault/2, box_columns/5, tried_offset/1, image_kind/2, ruled_out_fault/2
#defined force_fault/2.
#defined forbid_fault/2.
#defined fault_cost/2.
#defined image_property/3.

% Boxes in another form, scale or place. A letterbox on images of one size is scaled and padded.
usual_fault_cost(box_form, 200).         % box_form(Name), with a Name from box_columns/5
usual_fault_cost(scaled, 250).           % scaled(X, Y), in thousandths of the true size
usual_fault_cost(padded, 260).           % padded(Left, Top), in the model's own pixels
% These five need each image's size.
usual_fault_cost(upside_down, 270).      % y counts up from the bottom
usual_fault_cost(stretched_to, 280).     % stretched_to(Width, Height)
usual_fault_cost(letterboxed_to, 290).   % letterboxed_to(Width, Height), with the image centred
usual_fault_cost(longest_side, 300).     % longest_side(Pixels)
usual_fault_cost(shortest_side, 310).    % shortest_side(Pixels)
% Without the sizes, the boxes are laid on those of sound models, image by image.
usual_fault_cost(scaled_by_image, 500).  % scaled_by_image(Model), for each of those
usual_fault_cost(padded_by_image, 350).  % padded_by_image(Model), most often with scaled

% Boxes on the wrong image.
usual_fault_cost(images_late, 220).      % images_late(Places), in the order of the ids
usual_fault_cost(ids_raised, 230).       % ids_raised(By)

% Classes under the wrong number.
usual_fault_cost(classes_shifted, 200).  % classes_shifted(Places), in the order of the ids
usual_fault_cost(class_means, 300).      % class_means(Said, Meant); any number cost as one

% Faults that cannot be undone. The model loses its say where they apply.
usual_fault_cost(copy_of, 200).          % copy_of(Model)
usual_fault_cost(does_not_cover, 200).   % does_not_cover(Class)
usual_fault_cost(stuck_on, 300).         % stuck_on(FirstImage, LastImage)
usual_fault_cost(useless_on, 400).       % useless_on(FirstImage, LastImage)
usual_fault_cost(useless_where, 400).    % useless_where(Kind), with a Kind from image_kind/2
usual_fault_cost(useless, 600).

% The last resort. correction.lp and attack.lp say what is done about it.
usual_fault_cost(tampered, 900).

cost_of_fault(Kind, Cost) :- fault_cost(Kind, Cost).
cost_of_fault(Kind, Cost) :- usual_fault_cost(Kind, Cost), not fault_cost(Kind, _).

% The forms that boxes may be in. Each column is one of x1, y1, x2, y2, cx, cy, width and height.
box_columns(corners, x1, y1, x2, y2).
box_columns(centres, cx, cy, width, height).
box_columns(rows_first, y1, x1, height, width).
box_columns(corners_rows_first, y1, x1, y2, x2).
box_columns(centres_rows_first, cy, cx, height, width).
box_columns(ranges, x1, x2, y1, y2).
box_columns(ranges_rows_first, y1, y2, x1, x2).
box_columns(height_first, x1, y1, height, width).

% How far a model's images may be out of step.
tried_offset(-8..8).

% The kinds of image on which a model may be useless.
image_kind(Image, (Name, Value)) :- image_property(Image, Name, Value).

% Labels are corrected one by one, so tampering is ruled out before any evidence is seen.
ruled_out_fault(Model, Fault) :- forbid_fault(Model, Fault), model(Model).
ruled_out_fault(Model, tampered) :-
    model(Model),
    cost_of_fault(tampered, Cost),
    setting(unexplained_cost, Most),
    Cost >= Most.
