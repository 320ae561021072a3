"""From labelled detections to a Fuser."""

import logging
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import threadpool_limits

from abduce.fusion.fuser import Fuser, RuleFile, as_sources
from abduce.fusion.learn.conditions import learn_conditions, read_conditions
from abduce.fusion.learn.edr import FEWEST, Threshold
from abduce.fusion.learn.faults import mended
from abduce.fusion.learn.member import Lesson, learn_member
from abduce.fusion.learn.reasons import are_shared, kept_files, learn_reasons
from abduce.fusion.model.learned import EPSILONS, Learned
from abduce.fusion.model.rule_files import coverage, fitted_faults, render_rules
from abduce.program.language.terms import SCALE
from abduce.regions import Regions, for_each, with_regions
from abduce.scene.align import align
from abduce.scene.classes import report_sections
from abduce.scene.data import ClassMap, Id, ImageInfo, Labelled, Scene
from abduce.scene.matching import in_fractions
from abduce.scene.naming import listing
from abduce.scene.parts import joined, targets_of
from abduce.support import children
from abduce.support.errors import InputError
from abduce.support.progress import progress

log = logging.getLogger(__name__)

_PARALLEL_ROWS = 20_000
"""With fewer detections than this, starting processes costs more than it saves."""
_SHARED_FLOOD_TOLERANCE = 4.0
"""Weights from shared images have met ordinary clutter, so only a real flood should move shares."""


def fit(
    labelled: Labelled | Sequence[Labelled],
    *,
    class_map: ClassMap | None = None,
    images: Mapping[Id, ImageInfo] | None = None,
    conditions: RuleFile | Iterable[RuleFile] = (),
    rules: RuleFile | Iterable[RuleFile] = (),
    regions: Regions | Path | str | Sequence[Regions | Path | str | None] | None = None,
) -> Fuser:
    """Learn each model's rules, and what each reason is worth.

    `rules` are files of your own, which the model keeps. Their reasons get weights too.
    `conditions` are rule files of candidates for error rules, or "size" or "regions" for the
    shipped ones. Both may read `regions`: one for all the labelled sets, or a list of one each.
    """
    sets = [labelled] if isinstance(labelled, Labelled) else list(labelled)
    if not sets:
        raise InputError("there is nothing to fit: give at least one labelled set")
    candidates = read_conditions(conditions)
    own = kept_files(as_sources(rules))
    mapped = dict(zip(map(id, sets), for_each(regions, len(sets)), strict=True))
    sets.sort(key=lambda part: (sorted(part.predictions), part.truth.source))
    report_sections(class_map, sorted({name for part in sets for name in part.predictions}))
    catalogue = _catalogue(sets, class_map)
    scenes = [_aligned(part, catalogue, class_map, images) for part in sets]
    names = sorted({name for scene in scenes for name in scene.models})
    if len({scene.box is None for scene in scenes}) > 1:
        raise InputError("some labelled sets have boxes and some have none: fit them apart")
    mending = mended(scenes, own)
    scenes, alone = mending.scenes, [_own_scene(name, mending.alone(name)) for name in names]

    # One thread for linear algebra gives the same model on any number of cores.
    with warnings.catch_warnings(), threadpool_limits(1):
        warnings.simplefilter("ignore", ConvergenceWarning)
        jobs = -1 if sum(map(len, alone)) > _PARALLEL_ROWS else 1
        watch = {"initializer": children.end_with, "initargs": (os.getpid(),)}
        found = Parallel(jobs, return_as="generator", **watch)(map(delayed(_lesson), alone))
        lessons = list(progress(found, "learning each model's errors", len(alone)))
    _report_fallbacks(lessons)
    learned = _learned(lessons, scenes[0], sets, class_map)
    if are_shared(scenes):
        learned = replace(learned, flood_tolerance=_SHARED_FLOOD_TOLERANCE)
    files = render_rules(learned, [lesson.rules for lesson in lessons], combined=bool(candidates))
    uncovered = [(lesson.member.name, label) for lesson in lessons for label in lesson.uncovered]
    fuser = Fuser(
        learned, {**files, **coverage(uncovered), **fitted_faults(mending.lasting), **own}
    )

    scenes = [with_regions(s, mapped[id(part)]) for s, part in zip(scenes, sets, strict=True)]
    if candidates:
        fuser = learn_conditions(fuser, scenes, candidates)
    with threadpool_limits(1):
        return learn_reasons(fuser, scenes, max(_f1(lessons, "doubt", e) for e in EPSILONS))


def _lesson(scene: Scene) -> Lesson:
    with threadpool_limits(1):
        return learn_member(scene)


def _catalogue(sets: Sequence[Labelled], class_map: ClassMap | None) -> dict[Id, str]:
    """Every class by name, under the first id that a truth gives it and no other class has."""
    catalogue: dict[Id, str] = {}
    for part in sets:
        own = part.truth.categories
        if not own:
            scene = align(part.predictions, truth=part.truth, class_map=class_map)
            own = dict(zip(scene.category_ids, scene.classes, strict=True))
        for key, name in own.items():
            if name not in catalogue.values():
                spare = 1 + max((k for k in (*catalogue, *own) if isinstance(k, int)), default=0)
                catalogue[spare if key in catalogue else key] = name
    if not catalogue:
        raise InputError(f"{sets[0].truth.source or 'the truth'}: has no classes")
    return catalogue


def _numbering(part: Labelled, catalogue: Mapping[Id, str]) -> Mapping[Id, str]:
    """The set's own class ids, if they mean something else in the catalogue."""
    return {} if part.truth.categories.items() <= catalogue.items() else part.truth.categories


def _aligned(
    part: Labelled,
    catalogue: Mapping[Id, str],
    class_map: ClassMap | None,
    images: Mapping[Id, ImageInfo] | None,
) -> Scene:
    own = _numbering(part, catalogue) or None
    predictions = {
        name: replace(found, categories=found.categories or own)
        for name, found in part.predictions.items()
    }
    scene = align(
        predictions, categories=catalogue, truth=part.truth, class_map=class_map, images=images
    )
    if targets_of(scene).crowd.all():
        raise InputError(f"{part.truth.source or 'the truth'}: has no objects to learn from")
    return scene


def _own_scene(name: str, own: Sequence[Scene]) -> Scene:
    widths = {s.embeddings[name].shape[1] if name in s.embeddings else 0 for s in own if len(s)}
    if len(widths) > 1:
        found = " and ".join(map(str, sorted(widths)))
        raise InputError(f"{name}: its embeddings are {found} wide in different labelled sets")
    kept = {name} if any(widths) else set()
    return joined(
        [replace(s, embeddings={n: s.embeddings[n] for n in kept & {*s.embeddings}}) for s in own]
    )


def _learned(
    lessons: Sequence[Lesson], scene: Scene, sets: Sequence[Labelled], class_map: ClassMap | None
) -> Learned:
    catalogue = dict(zip(scene.category_ids, scene.classes, strict=True))
    numbering = {name: _numbering(part, catalogue) for part in sets for name in part.predictions}

    def harmless(epsilon: int) -> bool:
        wrong, right = _flagged(lessons, "doubt", epsilon)
        return right * 24 <= wrong

    boxes = scene.box is not None
    return Learned(
        classes=scene.classes,
        category_ids=scene.category_ids,
        boxes=boxes,
        members=tuple(
            replace(lesson.member, categories=tuple(numbering[lesson.member.name].items()))
            for lesson in lessons
        ),
        fractions=in_fractions(targets_of(scene).box),
        # Every item of a classifier needs a label, so none of its votes can be spared.
        epsilon=max(filter(harmless, EPSILONS[:3])) if boxes else 0,
        paper_epsilon=max(EPSILONS, key=lambda epsilon: _f1(lessons, "error_score", epsilon)),
        paper_delta=min(
            round(SCALE * sum(lesson.mislabelled / lesson.objects for lesson in lessons)), SCALE
        ),
        class_map=tuple(
            (model, old, new)
            for model, own in (class_map or {}).items()
            for old, new in own.items()
        ),
    )


def _f1(lessons: Sequence[Lesson], measure: str, epsilon: int) -> float:
    """Of the models' own predictions in training, less those that the rules flag."""
    pairs = [pair for lesson in lessons for pair in lesson.rules[measure]]
    wrong, right = _flagged(lessons, measure, epsilon)
    hits, ghosts = sum(p.right for p in pairs) - right, sum(p.wrong for p in pairs) - wrong
    return 2 * hits / (hits + ghosts + sum(lesson.objects for lesson in lessons))


def _flagged(lessons: Sequence[Lesson], measure: str, epsilon: int) -> tuple[int, int]:
    """The wrong and the right training predictions that the rules flag at this ε."""
    pairs = (pair for lesson in lessons for pair in lesson.rules[measure])
    rules: list[Threshold] = [r for pair in pairs for r in pair.rules if r.epsilon == epsilon]
    return sum(rule.wrong for rule in rules), sum(rule.right for rule in rules)


def _report_fallbacks(lessons: Sequence[Lesson]) -> None:
    pairs = [pair for lesson in lessons for pair in lesson.rules["error_score"]]
    if bare := [p.label for p in pairs if p.right + p.wrong < FEWEST or not p.right * p.wrong]:
        log.info(
            "no error rule for %d of %d (model, class) pairs, which have under %d training "
            "detections, no errors or no hits, and so are never flagged: %s",
            len(bare),
            len(pairs),
            FEWEST,
            listing(sorted(set(bare)), 6),
        )
