"""Tallies of which classes each two models give one object, and the renumberings that suit them."""

from collections import Counter
from collections.abc import Iterator
from itertools import product

import numpy as np

from abduce.diagnosis.faults import CLASSES, Reading, fault
from abduce.diagnosis.habits import class_misfit
from abduce.diagnosis.inquiry import Inquiry
from abduce.diagnosis.mending import true_classes
from abduce.diagnosis.sample import Sample, edges_of, spread
from abduce.program.language.terms import SCALE
from abduce.scene.data import Array, Scene
from abduce.scene.matching import MATCH_IOU, runs, starts
from abduce.scene.parts import in_id_order

_GLANCE, _CLOSE_LOOK = (8_000, 160, 8), (200_000, 2_000, 40)
"""For each model: the rows to choose from, and the claims in all or, if more, of each class."""
_MOST_CLAIMS = 200_000
"""Over all pairs of models."""
_SURE = 0.6

Confusion = Array
"""3 × cells: one model's class, the other's, and on how many objects."""


def ask_about_classes(inquiry: Inquiry) -> None:
    sample, exclusive = inquiry.sample, inquiry.exclusive
    proposed = {model: inquiry.known(model, CLASSES) for model in sample.models}
    if len(sample.scene.classes) < 2:
        return
    confusions = _confusions(sample, exclusive, *_GLANCE)
    hints = (_renumbering(sample, m, [n], confusions) is not None for m, n in confusions)
    if inquiry.has_enough and any(hints):
        confusions = _confusions(sample, exclusive, *_CLOSE_LOOK)
        for model, own in proposed.items():
            own += [r for r in dict.fromkeys(_proposals(sample, model, confusions)) if r not in own]
    if not any(proposed.values()):
        return
    names = sample.names
    maps = {
        model: [true_classes(sample.scene, own) for own in ((), *proposed.get(model, ()))]
        for model in range(len(names))
    }
    for model, readings in proposed.items():
        inquiry.propose(CLASSES, model, readings)
        for number, meant in enumerate(maps[model][1:], 1):
            _gains(inquiry, confusions, model, number, meant)
    if not (offered := inquiry.offered(CLASSES)):
        return
    for (m, n), (ours, theirs, count) in confusions.items():
        for r, s in product(offered[m], offered[n]):
            same = int(count @ (maps[m][r][ours] == maps[n][s][theirs]))
            inquiry.add("class_agreement/5", [(names[m], r, names[n], s, same)])
    for model in sample.models if inquiry.has_enough else ():
        habits = inquiry.habits.get(sample.scene.models[model])
        for number in offered[model]:
            said = np.bincount(maps[model][number], sample.said[model], len(sample.scene.classes))
            misfit = round(SCALE * class_misfit(said, habits))
            inquiry.add("reading_misfit/4", [(CLASSES, names[model], number, misfit)])


def _confusions(
    sample: Sample, exclusive: Array | None, rows: int, in_all: int, each: int
) -> dict[tuple[int, int], Confusion]:
    """For each ordered pair. An object counts once, whichever of the two claimed it."""
    scene, size = sample.scene, len(sample.scene.classes)
    most = _MOST_CLAIMS // max(2 * len(sample.pairs), 1)
    claims = [_claims(sample, m, rows, in_all, each, most) for m in range(len(scene.models))]
    owner, claim = np.repeat(np.arange(len(claims)), list(map(len, claims))), np.concatenate(claims)
    images, place = np.unique(scene.image[claim], return_inverse=True)
    edges = edges_of(np.ones((len(claim), 4)) if scene.box is None else scene.box[claim])
    answer = np.full((len(claims), len(claim)), -1)
    for model in range(len(claims)):
        own = sample.boxes_on(model, images)
        one, other, ratio = own.meeting(place, edges)
        one, other = one[ratio >= MATCH_IOU], other[ratio >= MATCH_IOU]
        answer[model, one[starts(one)]] = own.row[other[starts(one)]]  # Its surest box there.
    found = {}
    for m, n in sample.pairs:
        ours = np.append(claim[owner == m], answer[m, owner == n])
        theirs = np.append(answer[n, owner == m], claim[owner == n])
        both = (ours >= 0) & (theirs >= 0)
        objects = np.unique(ours[both] * len(scene) + theirs[both], return_index=True)[1]
        ours, theirs = (scene.label[own[both][objects]] for own in (ours, theirs))
        if exclusive is not None:  # "truck" and "vehicle" are no dispute.
            theirs = np.where(exclusive[ours, theirs], theirs, ours)
        cells, count = np.unique(ours * size + theirs, return_counts=True)
        found[m, n] = np.array([*divmod(cells, size), count])
        found[n, m] = found[m, n][[1, 0, 2]]
    return found


def _claims(sample: Sample, model: int, rows: int, in_all: int, each: int, most: int) -> Array:
    """Sure rows from all over the scene, as many of a rare class as of a common one."""
    scene, own = sample.scene, sample.rows_of(model)
    row = own.start + spread(own.stop - own.start, rows)
    row = row[scene.score[row] >= _SURE * sample.sure[model]]
    row = row[scene.label[row].argsort(kind="stable")]
    row = row[starts(scene.label[row] * len(scene.image_ids) + scene.image[row])]
    firsts, group = runs(scene.label[row])
    sizes = np.diff(firsts, append=len(row))[group]
    rank, wanted = np.arange(len(row)) - firsts[group], max(in_all // max(len(firsts), 1), each)
    row = row[rank * wanted % sizes < wanted]
    return row[spread(len(row), most)]


def _balance(confusion: Confusion, meant: Array) -> tuple[int, int]:
    """The disputes that a renumbering settles, and those that it starts."""
    ours, theirs, count = confusion[:, meant[confusion[0]] != confusion[0]]
    return int(count @ (meant[ours] == theirs)), int(count @ (ours == theirs))


def _renumbering(
    sample: Sample, model: int, partners: list[int], confusions: dict[tuple[int, int], Confusion]
) -> Array | None:
    """Pair the classes off, the commonest pair first, and keep the cycles that clearly help."""
    if model not in sample.models:
        return None
    pooled = np.hstack([confusions[model, other] for other in partners])
    if pooled[2] @ (pooled[0] != pooled[1]) < 4:
        return None
    cells = Counter[tuple[int, int]]()
    for ours, theirs, count in pooled.T.tolist():
        cells[ours, theirs] += count
    moves, taken = dict[int, int](), set[int]()
    for ours, theirs in sorted(cells, key=lambda cell: (-cells[cell], cell[0] != cell[1], cell)):
        if ours not in moves and theirs not in taken:
            moves[ours] = theirs
            taken.add(theirs)
    meant, said, total = np.arange(len(sample.scene.classes)), sample.said, 0
    moves = {ours: theirs for ours, theirs in moves.items() if ours != theirs}
    for chain in _chains(moves):
        trial = dict(zip(chain, [*chain[1:], chain[0]], strict=True))
        gain = sum(cells[a, b] - 3 * cells[a, a] - (said[model, a] > 0) for a, b in trial.items())
        # Two names that each model keeps to itself are two vocabularies, not a slip in numbering.
        shared = (said[model, chain] > 0) & said[partners][:, chain].any(axis=0)
        numbers = all(sample.scene.classes[label].isdigit() for label in chain)
        if gain > 0 and (shared.any() or numbers):
            meant[chain], total = list(trial.values()), total + gain
    return meant if total >= 3 else None


def _chains(moves: dict[int, int]) -> Iterator[list[int]]:
    """The paths and the cycles."""
    heads = moves.keys() - moves.values()
    for first in [*sorted(heads), *sorted(moves.keys() - heads)]:
        if first in moves:
            chain = [first]
            while (after := moves.pop(chain[-1], first)) != first:
                chain.append(after)
            yield chain


def _proposals(
    sample: Sample, model: int, confusions: dict[tuple[int, int], Confusion]
) -> Iterator[Reading]:
    """One renumbering for each group of partners that would have the same one."""
    waiting, scene = sample.partners(model), sample.scene
    while waiting:
        first = waiting.pop(0)
        if (meant := _renumbering(sample, model, [first], confusions)) is None:
            continue
        balances = {other: _balance(confusions[model, other], meant) for other in waiting}
        group = [first, *(other for other, (won, lost) in balances.items() if won > 2 * lost + 2)]
        waiting = [other for other in waiting if other not in group]
        if (pooled := _renumbering(sample, model, group, confusions)) is not None:
            meant = pooled
        moved = np.flatnonzero((meant != np.arange(len(meant))) & (sample.said[model] > 0))
        if len(scene.classes) > 2:
            yield (fault("classes_shifted", _commonest_step(scene, moved, meant[moved])),)
        yield tuple(fault("class_means", scene.classes[a], scene.classes[meant[a]]) for a in moved)


def _commonest_step(scene: Scene, said: Array, meant: Array) -> int:
    place, size = in_id_order(scene).argsort(), len(scene.classes)
    step = int(np.bincount((place[said] - place[meant]) % size).argmax())
    return step if 2 * step <= size else step - size


def _gains(
    inquiry: Inquiry,
    confusions: dict[tuple[int, int], Confusion],
    model: int,
    number: int,
    meant: Array,
) -> None:
    sample, best = inquiry.sample, 0
    moved = (meant != np.arange(len(meant))) & (sample.said[model] > 0)
    for other in sample.partners(model):
        ours, theirs, count = confusion = confusions[model, other]
        settled, started = _balance(confusion, meant)
        objects = int(count @ (moved[ours] | np.isin(theirs, meant[moved])))
        rest, second = moved[ours] & (meant[ours] != theirs), np.zeros(len(meant), int)
        np.maximum.at(second, ours[rest], count[rest])
        chance = len(set(ours[moved[ours]].tolist()))
        if sample.scene.box is None:  # Two classifiers that have collapsed agree on one renaming.
            chance += int(count[moved[ours] & ~rest].max(initial=0))
        counts = settled, started, int(second.sum()), objects, chance
        inquiry.add("class_gain/8", [(sample.names[model], number, sample.names[other], *counts)])
        if settled - started > best:
            best = settled - started
            inquiry.evidence[model, str(number)] = (
                f"of {objects:,} objects of those classes, it agrees with {inquiry.who(other)} on "
                f"{started:,} as written, and on {settled:,} when read so"
            )
