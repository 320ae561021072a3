"""Domain-knowledge rules: the EDR learner picks among the user's candidate conditions."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np

from abduce.fusion.fuser import Fuser, RuleFile
from abduce.fusion.learn.edr import FEWEST, most_right, select
from abduce.fusion.model.learned import EPSILONS
from abduce.fusion.model.rule_files import KNOWLEDGE, RuleFiles, errors_from, file_stems, written
from abduce.fusion.vocabulary.geometry import aspect, in_units
from abduce.program import relations
from abduce.program.language.analysis import Program
from abduce.program.language.render import render
from abduce.program.language.source import Source
from abduce.program.language.terms import LARGEST, SCALE
from abduce.scene.data import Array, Scene
from abduce.scene.matching import area, match, starts
from abduce.scene.naming import listing
from abduce.scene.parts import by_model, targets_of
from abduce.support.errors import InputError
from abduce.support.progress import progress
from abduce.support.resources import LOGIC

log = logging.getLogger(__name__)

SHIPPED = {"size": "conditions/size.lp", "regions": "conditions/regions.lp"}
_CONDITION = "condition/4"
_MOST_CONDITIONS = 2000
_RANKS = (0, 10, 50, 100, 250, 750, 900, 950, 990, 1000)


@dataclass(frozen=True)
class Pick:
    condition: str
    """A term, as clingo prints it."""
    lowest: int
    highest: int
    """The range of ε in which it is picked."""
    wrong: int
    """POS: the wrong training predictions that it flags."""
    right: int


@dataclass(frozen=True)
class PairPicks:
    label: str
    right: int
    wrong: int
    rules: list[Pick]


@dataclass(frozen=True)
class _Sample:
    """One model's predictions of one class on one labelled set."""

    wrong: Array
    objects: int
    holds: dict[str, Array]
    """By condition, the predictions that meet it."""


def read_conditions(files: RuleFile | Iterable[RuleFile]) -> list[Source]:
    """The candidates, checked before any work is done. A name in SHIPPED stands for that file."""
    sources = [
        file
        if isinstance(file, Source)
        else Source.read(LOGIC / "fusion" / SHIPPED[file] if file in SHIPPED else Path(file))
        for file in dict.fromkeys([files] if isinstance(files, RuleFile) else files)
    ]
    if not sources:
        return []
    program = Program(sources)
    if _CONDITION not in program.deriving:
        raise InputError(
            f"{listing(source.name for source in sources)}: no rule defines "
            "condition(Model, Class, Object, Name)"
        )
    return program.sources


def learn_conditions(fuser: Fuser, scenes: Sequence[Scene], conditions: Sequence[Source]) -> Fuser:
    """The Fuser, whose thresholds define lvp_error/4, with what is picked from the conditions."""
    learned = fuser.learned
    texts = {"combination": Source.read(LOGIC / "fusion" / "conditions/combination.lp").text}
    if any("size_prior" in source.text for source in conditions):
        priors = _size_priors(scenes, learned.fractions)
        texts["size_priors"] = render("asp/size_priors.lp.j2", priors=priors, fewest=FEWEST)
    files = {**fuser.files, **_files(texts), **errors_from("union")}

    samples: dict[tuple[str, str], list[_Sample]] = {}
    trial = Fuser(learned, files)
    for scene in progress(scenes, "trying the conditions"):
        for pair, sample in _samples(trial, scene, conditions):
            samples.setdefault(pair, []).append(sample)
    picks = {pair: _picks(pair[1], own) for pair, own in samples.items()}

    stems = file_stems([Path(source.name).stem for source in conditions])
    texts = {f"candidates_{stem}": s.text for stem, s in zip(stems, conditions, strict=True)}
    for model, stem in zip(fuser.models, file_stems(fuser.models), strict=True):
        texts[f"picked_{stem}"] = render(
            "asp/picked.lp.j2",
            model=model,
            pairs=[picks[model, label] for label in learned.classes],
            epsilon=learned.epsilon,
            paper_epsilon=learned.paper_epsilon,
        )
    for method, epsilon in (("default", learned.epsilon), ("paper", learned.paper_epsilon)):
        rules = (rule for pair in picks.values() for rule in pair.rules)
        used = {rule.condition for rule in rules if rule.lowest <= epsilon <= rule.highest}
        names = listing(sorted(used)) or "none"
        log.info("conditions picked at ε = %g (method %s): %s", epsilon / SCALE, method, names)
    return Fuser(learned, {**files, **_files(texts)})


def _files(texts: dict[str, str]) -> RuleFiles:
    return written({f"{KNOWLEDGE}/{stem}.lp": text for stem, text in texts.items()})


def _size_priors(scenes: Sequence[Scene], fractions: bool) -> dict[tuple[str, str], dict[int, int]]:
    truths = [targets_of(scene) for scene in scenes]
    priors = {}
    for number, label in enumerate(scenes[0].classes):
        boxes = [t.box[(t.label == number) & ~t.crowd] for t in truths if t.box is not None]
        if sum(map(len, boxes)) >= FEWEST:
            box = in_units(np.concatenate(boxes), fractions)
            for measure, values in (("area", area(box)), ("aspect", aspect(box))):
                limits = np.quantile(np.minimum(values, LARGEST), np.array(_RANKS) / SCALE)
                priors[label, measure] = dict(zip(_RANKS, map(round, limits), strict=True))
    return priors


def _samples(
    fuser: Fuser, scene: Scene, conditions: Sequence[Source]
) -> Iterable[tuple[tuple[str, str], _Sample]]:
    run = fuser.prepare(scene, rules=conditions, without={"diagnosis"})  # It is mended already.
    for rule in run.rules.deriving[_CONDITION]:
        if later := run.rules.closure(rule.shape.reads - {_CONDITION}) & {
            "dk_error/4",
            "accept_at/3",
        }:
            raise InputError(
                f"{rule.place}: a condition is tested before errors and assignments are known, "
                f"but this one depends on {min(later)}"
            )
    targets = targets_of(scene)
    matched, ignored = np.full(len(scene), -1), np.zeros(len(scene), bool)
    for _, rows in by_model(scene):  # Each model may claim every true object.
        box = None if scene.box is None else scene.box[rows]
        matched[rows], ignored[rows] = match(
            scene.image[rows], scene.label[rows], box, scene.score[rows], targets
        )

    # A prediction is right if any of its boxes is: a rule can only drop them all.
    said = np.array([scene.model, run.measures.evidence.label, run.measures.evidence.object])
    keys = relations.union([said[:, ~ignored]])
    hits = said[:, (matched >= 0) & (said[1] == scene.label)]
    wrong = relations.match(keys, hits)[0] < 0

    met = run.deduce()[_CONDITION]
    kinds = (scene.models, scene.classes, int)
    place = relations.match(np.array(relations.to_columns(_CONDITION, met[:3], kinds)), keys)[0]
    names, which = np.unique(met[3, place >= 0], return_inverse=True)
    if len(names) > _MOST_CONDITIONS:
        raise InputError(
            f"{listing(source.name for source in conditions)}: {len(names):,} different conditions "
            f"are past the limit of {_MOST_CONDITIONS:,}; name a few thresholds, not every value"
        )
    order = np.argsort(which, kind="stable")
    members = np.split(place[place >= 0][order], starts(which[order]))[1:]

    objects = np.bincount(targets.label[~targets.crowd], None, len(scene.classes)).tolist()
    for model, name in enumerate(scene.models):
        for label, title in enumerate(scene.classes):
            own = (keys[0] == model) & (keys[1] == label)
            number = np.cumsum(own) - 1
            holds = {
                relations.text_of(code): number[rows[own[rows]]]
                for code, rows in zip(names.tolist(), members, strict=True)
            }
            yield (name, title), _Sample(wrong[own], objects[label], holds)


def _picks(label: str, samples: Sequence[_Sample]) -> PairPicks:
    names = sorted({name for s in samples for name, rows in s.holds.items() if len(rows)})
    wrong = np.concatenate([sample.wrong for sample in samples])
    conditions, offset = np.zeros((len(names), len(wrong)), bool), 0
    for sample in samples:
        for row, name in zip(conditions, names, strict=True):
            if name in sample.holds:
                row[offset + sample.holds[name]] = True
        offset += len(sample.wrong)

    objects = sum(sample.objects for sample in samples)
    chosen = {level: select(conditions, wrong, most_right(level, objects)) for level in EPSILONS}
    rules = []
    for number in dict.fromkeys(number for own in chosen.values() for number in own):
        flagged = wrong[conditions[number]]
        counts = int(flagged.sum()), int((~flagged).sum())
        for picked, run in groupby(EPSILONS, {e: number in chosen[e] for e in EPSILONS}.get):
            if picked and (levels := list(run)):
                rules.append(Pick(names[number], levels[0], levels[-1], *counts))
    return PairPicks(label, int((~wrong).sum()), int(wrong.sum()), rules)
