"""Image evidence for records: visual predicates, overhead geometry and their axioms.

Top views need the `images` extra, and photographs the `vision` extra. Each loads on first use.
"""

import logging
import math
from pathlib import Path
from typing import TYPE_CHECKING

from abduce.audit.vision.defaults import BACKBONE, EPOCHS, GROUNDING, SIZE
from abduce.support.errors import InputError, require

if TYPE_CHECKING:
    from abduce.audit.axioms import Evidence
    from abduce.audit.knowledge import Knowledge
    from abduce.audit.records import Records
    from abduce.audit.vision.model import VisionModel

log = logging.getLogger(__name__)


def fit_heads(
    folder: Path,
    knowledge: "Knowledge",
    *,
    backbone: str = BACKBONE,
    size: tuple[int, int] = SIZE,
    epochs: int = EPOCHS,
    grounding: float = GROUNDING,
    seed: int = 0,
) -> "VisionModel":
    """Train a head for each visual predicate on a folder of images, labels and masks."""
    from abduce.audit.vision.declarations import declarations
    from abduce.audit.vision.folder import read_folder

    if epochs < 1 or seed < 0 or not 0 <= grounding < math.inf:
        raise InputError("epochs must be at least 1, and the grounding weight and seed at least 0")
    samples = read_folder(folder, knowledge)
    _require_vision()
    from abduce.audit.vision.backbone import Backbone
    from abduce.audit.vision.learning import Settings
    from abduce.audit.vision.training import prepare, train

    prepared = prepare(samples, declarations(knowledge).predicates, Backbone(backbone), size)
    return train(prepared, Settings(epochs, grounding, seed))


def load_evidence(
    images: Path,
    knowledge: "Knowledge",
    records: "Records",
    heads: Path | None = None,
    scale: float | None = None,
    backbone: str | None = None,
) -> list["Evidence"]:
    """The strata for `check`, from a table of images or a folder of files named by id."""
    from abduce.audit.vision.views import read_views

    views = read_views(images, records.ids, knowledge, scale)
    require("PIL", "images")
    found: list[Evidence] = []
    if views.photographs:
        if heads is None:
            raise InputError(f"{images}: photographs need --heads, from `abduce audit fit-images`")
        _require_vision()
        from abduce.audit.vision.crossmodal import ImageEvidence
        from abduce.audit.vision.model import VisionModel

        model = VisionModel.load(heads, backbone)
        found.append(ImageEvidence(knowledge, records, views.photographs, model))
    elif heads or backbone:
        log.warning("warning: %s has no photographs, so the heads are not used", images)
    if scale is not None and not views.top:
        log.warning("warning: %s has no top views, so the scale is not used", images)
    if views.top:
        from abduce.audit.vision.overhead import OverheadEvidence

        found.append(OverheadEvidence(knowledge, records, views.top))
    return found


def _require_vision() -> None:
    for module in ("PIL", "torch", "transformers"):
        require(module, "vision")
