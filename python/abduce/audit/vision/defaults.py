"""How heads are trained unless the user says otherwise."""

BACKBONE = "facebook/dinov2-small"
SIZE = (280, 168)
EPOCHS = 10
GROUNDING = 0.5
