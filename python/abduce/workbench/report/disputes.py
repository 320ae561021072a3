"""The objects on which the models disagree, ready to be drawn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from abduce.fusion.fused import Fused
from abduce.fusion.measure.numbers import total
from abduce.fusion.trace import reasons
from abduce.scene.data import Array, Id
from abduce.scene.matching import starts
from abduce.support.progress import progress
from abduce.workbench.explain import explain_object
from abduce.workbench.proof import Step
from abduce.workbench.report.pictures import Album, Crop

_MOST_VOTES = 16
_VIEW = 2.2
"""The side of a drawing, in sides of the object."""

Box = list[float]


@dataclass(frozen=True)
class Vote:
    model: str
    row: int
    said: str
    corrected: str | None
    colour: int
    score: float
    outcome: str
    used: bool
    box: Box | None


@dataclass(frozen=True)
class Decision:
    label: str
    colour: int
    score: float
    box: Box | None


@dataclass(frozen=True)
class Dispute:
    object: int
    image: Id
    decisions: list[Decision]
    votes: list[Vote]
    more_votes: int
    view: Box | None
    """The square that is drawn. A classifier's item has none."""
    crop: Crop | None
    explanation: Step


def disputed(fused: Fused) -> Array:
    """The objects that were given two classes or more, the strongest runner-up first."""
    scene, evidence = fused.run.scene, fused.run.measures.evidence
    rows = fused.run.predictions.reported
    keys, group = np.unique(
        evidence.object[rows] * len(scene.classes) + scene.label[rows], return_inverse=True
    )
    vote, owner = total(group, scene.score[rows], len(keys)), keys // len(scene.classes)
    order = np.lexsort((-vote, owner))
    firsts = starts(owner[order])
    second = order[firsts[np.diff(firsts, append=len(order)) > 1] + 1]
    return owner[second[np.argsort(-vote[second], kind="stable")]]


def describe(fused: Fused, objects: Sequence[int], album: Album) -> Iterator[Dispute]:
    scene, decisions, (outcome, place) = fused.run.scene, fused.decisions, reasons(fused)
    for number in progress(objects, "explaining disputes"):
        every = np.flatnonzero(fused.run.measures.evidence.object == number)
        rows = np.sort(every[np.argsort(-scene.score[every], kind="stable")[:_MOST_VOTES]])
        chosen = np.flatnonzero(decisions.object == number).tolist()
        labels = [*decisions.label[chosen], *scene.label[rows], *fused.row_label[rows]]
        colours = {label: colour for colour, label in enumerate(dict.fromkeys(labels))}
        view = None if scene.box is None else _around(scene.box[rows])
        image = int(scene.image[rows[0]])
        yield Dispute(
            object=number,
            image=scene.image_ids[image],
            decisions=[
                Decision(
                    fused.classes[decisions.label[n]],
                    colours[decisions.label[n]],
                    float(decisions.score[n]),
                    _box(decisions.box, n),
                )
                for n in chosen
            ],
            votes=[
                Vote(
                    model=scene.models[scene.model[row]],
                    row=int(scene.row[row]) + 1,
                    said=scene.classes[said],
                    corrected=fused.classes[now] if now != said else None,
                    colour=colours[said],
                    score=float(scene.score[row]),
                    outcome=outcome[row],
                    used=bool(place[row] >= 0),
                    box=_box(scene.box, row),
                )
                for row, said, now in zip(
                    rows, scene.label[rows], fused.row_label[rows], strict=True
                )
            ],
            more_votes=len(every) - len(rows),
            view=view,
            crop=album.crop(image, view, fused.run.recipe.learned.fractions),
            explanation=explain_object(fused, number),
        )


def _box(boxes: Array | None, row: int) -> Box | None:
    return None if boxes is None else boxes[row].tolist()


def _around(box: Array) -> Box:
    low, high = box[:, :2].min(axis=0), (box[:, :2] + box[:, 2:]).max(axis=0)
    side = float(_VIEW * (high - low).max())
    return [*((low + high - side) / 2).tolist(), side, side]
