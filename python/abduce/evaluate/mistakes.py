"""A run's false labels and missed objects, with what lies behind each."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from abduce.evaluate.judged import Judged, entry_text
from abduce.evaluate.records import Record
from abduce.fusion.wording import in_words
from abduce.program.relations import find, text_of, to_columns
from abduce.scene.data import Array
from abduce.scene.matching import best_of, target_overlaps

_LOOSE_IOU = 0.1
_TELLING = 200
"""A reason lies behind a mistake if its term is this far from its mean over the right labels."""
_MOST_REASONS = 8


def mistakes(judged: Judged) -> Record:
    terms = _Terms(judged)
    return {"false": _false(judged, terms), "missed": _missed(judged, terms)}


class _Terms:
    """Each reason's term in a score, less its mean over the right labels."""

    def __init__(self, judged: Judged) -> None:
        table = judged.fused.reasoning.atoms["score_term/4"]
        self.key = to_columns("score_term/4", table[:2], (judged.scene.classes, int))
        names, self.name = np.unique(table[2], return_inverse=True)
        self.words = [in_words(text_of(name)) for name in names.tolist()]
        right = judged.labels.take(judged.hits)
        counted = find(self.key, [right.label, right.object]) >= 0
        usual = np.bincount(self.name, table[3] * counted, len(names)) / max(len(right.label), 1)
        self.excess = table[3] - usual[self.name]

    def behind(self, label: Array, number: Array, sign: int) -> list[list[str]]:
        """For each candidate, the reasons that raise it (`sign` 1) or lower it, strongest first."""
        owner, first = find(self.key, [label, number]), find([label, number], [label, number])
        rows = np.flatnonzero((owner >= 0) & (sign * self.excess >= _TELLING))
        found: list[list[str]] = [[] for _ in label]
        for row in rows[np.argsort(-sign * self.excess[rows], kind="stable")].tolist():
            found[owner[row]].append(self.words[self.name[row]])
        return [found[place] for place in first.tolist()]


def _false(judged: Judged, terms: _Terms) -> list[Record]:
    rows = judged.ghosts[np.argsort(-judged.labels.score[judged.ghosts], kind="stable")]
    found, targets = judged.labels.take(rows), judged.targets

    def meets(same_class: bool, **least: float) -> Array:
        row, target, _ = target_overlaps(found.image, found.box, targets, **least)
        fits = (found.label[row] == targets.label[target]) == same_class
        return np.isin(np.arange(len(rows)), row[fits & ~targets.crowd[target]])

    cases = {
        "a second box on one object": meets(True),
        "the object has another class": meets(False),
        "a box that fits too loosely": meets(True, least=_LOOSE_IOU),
    }
    causes = np.select(list(cases.values()), list(cases), "nothing is there").tolist()
    reasons = terms.behind(found.label, found.object, 1)
    return [
        judged.label_entry(row, cause) | {"reasons": own}
        for row, cause, own in zip(rows.tolist(), causes, reasons, strict=True)
    ]


def _missed(judged: Judged, terms: _Terms) -> list[Record]:
    fused, scene, targets, missed = judged.fused, judged.scene, judged.targets, judged.missed
    row, target, _ = target_overlaps(scene.image, scene.box, targets)
    seen, same = np.isin(missed, target), fused.row_label[row] == targets.label[target]
    row, target = row[same], target[same]
    *scored, chance = fused.reasoning.table("chance", scene.classes, int, int)
    chance = np.append(chance, -1)[
        find([fused.row_label[row], fused.run.placing.object[row]], scored)
    ]
    best = best_of(target, -chance)  # Each true object's candidate with the highest score.
    number, score = np.full((2, len(targets.image)), -1)
    number[target[best]], score[target[best]] = fused.run.placing.object[row[best]], chance[best]
    key, score = [targets.label[missed], number[missed]], score[missed]

    def holds(name: str) -> Array:
        return find(key, fused.reasoning.table(name, scene.classes, int)) >= 0

    cases = {
        "no model has a box on it": ~seen,
        "the models give it another class": key[1] < 0,
        "all its predictions are flagged or have no say": score < 0,
        "its score is below the bar": ~holds("viable"),
        "its label was dropped": holds("dropped"),
        "another label beat it": ~holds("label"),
    }
    causes = np.select(
        list(cases.values()), list(cases), "its label's box fits loosely, or fits another object"
    ).tolist()
    reasons = terms.behind(key[0], key[1], -1)
    return [
        judged.entry(targets.image, targets.label, targets.box, missed[n], causes[n])
        | {
            "object": int(key[1][n]) if key[1][n] >= 0 else None,
            "score": int(score[n]) / 1000 if score[n] >= 0 else None,
            "reasons": reasons[n],
        }
        for n in np.argsort(-score, kind="stable").tolist()
    ]


def describe_mistakes(found: Record, shown: int) -> str:
    return "\n".join(
        [
            *_described(found["false"], "False labels", "raised", shown),
            *_described(found["missed"], "Missed objects", "lowered", shown),
        ]
    )


def _described(entries: Sequence[Record], title: str, verb: str, shown: int) -> Iterator[str]:
    def tally(counts: Counter[str], most: int | None = None) -> str:
        return ", ".join(f"{name} ({count:,})" for name, count in counts.most_common(most))

    causes = tally(Counter(entry["what"] for entry in entries))
    yield f"{title} of the default method: {len(entries):,}" + f"; {causes}" * bool(entries)
    if reasons := Counter(name for entry in entries for name in entry["reasons"]):
        yield f"  most often {verb}, against right labels, by: {tally(reasons, _MOST_REASONS)}"
    for entry in entries[:shown]:
        behind = f"; {verb} by {', '.join(entry['reasons'][:2])}" * bool(entry["reasons"])
        yield f"    {entry_text(entry)}{behind}"
