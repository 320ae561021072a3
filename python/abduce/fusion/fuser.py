"""A fitted ensemble: what was learned, and the rule files that use it."""

import logging
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import numpy as np

from abduce.diagnosis.steps import Diagnosis
from abduce.engines.problem import Solver
from abduce.formats import from_supervision, is_supervision, to_supervision
from abduce.fusion.diagnosing import guide_of
from abduce.fusion.facts import MEASURED
from abduce.fusion.fused import Fused
from abduce.fusion.measure.evidence import STEPS, Method, Recipe
from abduce.fusion.measure.policy import Policy, settings_for
from abduce.fusion.model import store
from abduce.fusion.model.learned import Learned
from abduce.fusion.model.rule_files import (
    CHOICE,
    FITTED_FAULTS,
    OWN,
    Errors,
    RuleFiles,
    errors_from,
    for_method,
    is_context,
    is_users,
)
from abduce.fusion.preparing import Engine, prepared
from abduce.fusion.reasoning import Rules
from abduce.fusion.reasoning.definitions import (
    SETTINGS,
    check_definitions,
    check_settings,
    check_values,
    check_weights,
)
from abduce.fusion.run import Run, Share
from abduce.fusion.vocabulary import VOCABULARY
from abduce.program.grounding.database import Database
from abduce.program.language.analysis import Program
from abduce.program.language.source import Source, screen
from abduce.program.relations import Names
from abduce.scene.align import align
from abduce.scene.classes import check_sections
from abduce.scene.data import Array, ClassMap, Detections, Id, ImageInfo, Scene, Truth
from abduce.scene.matching import in_fractions
from abduce.scene.naming import listing
from abduce.support.cluster import pool_of
from abduce.support.errors import InputError

if TYPE_CHECKING:
    from abduce.regions import Regions

log = logging.getLogger(__name__)

RuleFile = Path | str | Source
_NONE = Source("", "")


class Fuser:
    def __init__(self, learned: Learned, files: RuleFiles) -> None:
        self.learned = learned
        self.files = files
        self._parsed: dict[tuple[Source, ...], Rules] = {}
        self._checked: set[Program] = set()
        self._told: set[str] = set()

    @classmethod
    def load(cls, folder: Path | str) -> "Fuser":
        """Open a model folder, with its rule files as they are now."""
        learned, files, manifest = store.load(Path(folder))
        if manifest["format"] == 1:
            from abduce.fusion.format_1.migration import rules_of

            files = rules_of(Path(folder), manifest, files)
        return cls(learned, files)

    def save(self, folder: Path | str) -> None:
        store.save(Path(folder), self.learned, self.files)

    @property
    def models(self) -> tuple[str, ...]:
        return tuple(member.name for member in self.learned.members)

    def using(self, errors: Errors) -> "Fuser":
        """With errors from the thresholds (lvp), the picked conditions (dk), either or both."""
        if errors not in get_args(Errors):
            raise InputError(f"errors come from {', '.join(get_args(Errors))}, not {errors!r}")
        if CHOICE in self.files:
            return Fuser(self.learned, {**self.files, **errors_from(errors)})
        if errors != "lvp":
            raise InputError(f"errors from {errors} need a model that was fitted with --conditions")
        return self

    def fuse(
        self,
        predictions: Mapping[str, Detections],
        *,
        method: Method = "default",
        solver: Solver = "asp",
        deduction: Engine = "clingo",
        epsilon: Share | Sequence[Share] | None = None,
        delta: Share | None = None,
        tie_break: bool = True,
        rules: Iterable[RuleFile] = (),
        time_limit: float | None = None,
        class_map: ClassMap | None = None,
        images: Mapping[Id, ImageInfo] | None = None,
        regions: "Regions | Path | str | None" = None,
        client: Any = None,
    ) -> Fused:
        """Fuse each model's predictions for a scene. ε and δ are chosen unless given.

        A `dask.distributed.Client` moves the work on a large scene to its workers.
        """
        scene = self.align(predictions, class_map=class_map, images=images, regions=regions)
        run = self.prepare(
            scene, method=method, rules=rules, client=client, deduction=deduction, solver=solver
        )
        return run.fuse(
            solver=solver, epsilon=epsilon, delta=delta, tie_break=tie_break, time_limit=time_limit
        )

    def diagnose(
        self,
        predictions: Mapping[str, Detections],
        *,
        solver: Solver = "asp",
        rules: Iterable[RuleFile] = (),
        class_map: ClassMap | None = None,
        images: Mapping[Id, ImageInfo] | None = None,
    ) -> Diagnosis:
        """What is wrong with each model, as `fuse` would find it."""
        scene = self.align(predictions, class_map=class_map, images=images)
        diagnosis = self.prepare(scene, rules=rules, solver=solver).diagnosis
        assert diagnosis
        return diagnosis

    def fuse_frame(self, frame: Mapping[str, Any], **options: Any) -> Any:
        """Fuse one image's predictions. `supervision.Detections` in gives the same type out."""
        fused = self.fuse(frame, **options).detections
        return to_supervision(fused) if any(map(is_supervision, frame.values())) else fused

    def align(
        self,
        predictions: Mapping[str, Detections],
        *,
        truth: Truth | None = None,
        class_map: ClassMap | None = None,
        images: Mapping[Id, ImageInfo] | None = None,
        regions: "Regions | Path | str | None" = None,
    ) -> Scene:
        """Check predictions against what was fitted, and number them as it does."""
        learned, models, own = self.learned, self.models, {}
        predictions = {
            name: from_supervision(found) if is_supervision(found) else found
            for name, found in predictions.items()
        }
        for name, found in predictions.items():
            if name not in models:
                raise InputError(
                    f"{found.source or name}: no model called {name} was fitted "
                    f"(the fitted ones are {listing(models)})"
                )
            numbering = None if found.categories else dict(learned.member(name).categories)
            own[name] = replace(found, categories=numbering) if numbering else found
        if missing := [name for name in models if name not in predictions]:
            self._tell(f"no predictions from {listing(missing)}: taken as not run, not as silent")
        check_sections(class_map, models)
        if class_map is None:
            class_map = {model: {} for model, _, _ in learned.class_map}
            for model, old, new in learned.class_map:
                class_map[model] = {**class_map[model], old: new}
        categories = dict(zip(learned.category_ids, learned.classes, strict=True))
        scene = align(own, categories=categories, truth=truth, class_map=class_map, images=images)
        if len(scene) and learned.boxes != (scene.box is not None):
            fitted, given = ("boxes", "none") if learned.boxes else ("no boxes", "boxes")
            raise InputError(
                f"the model was fitted with {fitted}, but the predictions have {given}"
            )
        if scene.box is not None and len(scene) and learned.fractions != in_fractions(scene.box):
            units = ("pixels", "fractions of the image")
            raise InputError(
                f"{next(iter(predictions.values())).source or 'the predictions'}: the boxes are in "
                f"{units[not learned.fractions]}, but the model was fitted on "
                f"{units[learned.fractions]}"
            )
        for name, found in predictions.items():
            self._check_embeddings(name, found, scene)
        if regions is not None:
            from abduce.regions import with_regions

            return with_regions(scene, regions)
        return scene

    def _check_embeddings(self, name: str, found: Detections, scene: Scene) -> None:
        if (pools := self.learned.member(name).pools) is None or not len(found):
            return
        if name not in scene.embeddings:
            self._tell(f"{name} has no embeddings here, so tampering with it cannot be corrected")
        elif (width := scene.embeddings[name].shape[1]) != pools.shape[1]:
            raise InputError(
                f"{found.source or name}: its embeddings are {width} wide, "
                f"but {name} was fitted with a width of {pools.shape[1]}"
            )

    def _tell(self, message: str) -> None:
        """Once, and not for every frame."""
        if message not in self._told:
            self._told.add(message)
            log.warning("%s", message)

    def rules(self, method: Method = "default", extra: Iterable[RuleFile] = ()) -> Rules:
        """The method's rule files and the user's, parsed."""
        sources = (*self.files_for(method).values(), *as_sources(extra))
        if sources not in self._parsed:
            self._parsed[sources] = Rules(sources)
        return self._parsed[sources]

    def files_for(self, method: Method) -> dict[str, Source]:
        if method not in get_args(Method):
            raise InputError(f"there is no method {method!r}: choose default or paper")
        return for_method(self.files, method)

    def own_files(self, method: Method = "default") -> list[Source]:
        """The files that the user added to the model, by hand or through `fit`."""
        return [source for path, source in self.files_for(method).items() if is_users(path)]

    def without(self, steps: Collection[str]) -> "Fuser":
        """With the rule files of these steps left out."""
        if unknown := set(steps) - set(STEPS):
            raise InputError(f"there is no step {min(unknown)!r}: the steps are {', '.join(STEPS)}")
        fuser = self.using("lvp") if "error rules" in steps else self
        if "context" not in steps:
            return fuser
        kept = {path: file for path, file in fuser.files.items() if not is_context(path)}
        return Fuser(self.learned, kept)

    def recipe(
        self,
        method: Method = "default",
        rules: Iterable[RuleFile] = (),
        without: Collection[str] = (),
    ) -> Recipe:
        """The rules, and what measuring needs to know of them."""
        parsed = self.without(without).rules(method, rules)
        policy, exclusive = beforehand(parsed, self.models, self.learned.classes)
        return Recipe(self.learned, parsed, policy, method, frozenset(without), exclusive)

    def prepare(
        self,
        scene: Scene,
        *,
        method: Method = "default",
        rules: Iterable[RuleFile] = (),
        without: Collection[str] = (),
        objects: Array | None = None,
        client: Any = None,
        deduction: Engine = "clingo",
        solver: Solver = "asp",
    ) -> Run:
        """Diagnose, mend and measure an aligned scene. `solver` is that of the diagnosis.

        `objects`, a number for each row, replaces our grouping, and the rows then stay as they are.
        """
        if deduction not in get_args(Engine):
            raise InputError(f"deduction is by {' or '.join(get_args(Engine))}, not {deduction!r}")
        recipe = self.recipe(method, extra := as_sources(rules), without)
        self.check(recipe.rules, method, extra)
        return prepared(recipe, scene, objects, pool_of(client), deduction, solver)

    def check(self, rules: Program, method: Method, extra: Sequence[Source]) -> None:
        """Refuse a definition of the user's that could have no effect."""
        if rules in self._checked:
            return
        own = {source.name for source in screen([*self.own_files(method), *extra])}
        fitted = {source.name for path, source in self.files.items() if path.startswith(OWN)}
        check_definitions(rules, own, MEASURED)
        boxes = self.learned.boxes or not self.learned.classes  # With no predictions it is unknown.
        check_settings(rules, settings_for(method, boxes), boxes)
        if fitted and method == "paper":
            self._tell(f"the method paper does not use {listing(sorted(fitted))}, from fit --rules")
        if method == "paper" and "fitted_with_fault(" in self.files.get(FITTED_FAULTS, _NONE).text:
            self._tell(
                "the method paper does not undo the faults that `fit` found: mend the source"
            )
        if method == "default":
            guide_of(rules, self.models, self.learned.classes)
        if method == "default" and "weight_in_force/2" in rules.deriving:
            check_weights(rules, own, fitted)
        self._checked.add(rules)


def as_sources(files: RuleFile | Iterable[RuleFile]) -> list[Source]:
    files = [files] if isinstance(files, RuleFile) else files
    return [file if isinstance(file, Source) else Source.read(Path(file)) for file in files]


@lru_cache(maxsize=16)
def beforehand(
    rules: Rules, models: tuple[str, ...], classes: tuple[str, ...]
) -> tuple[Policy, Array | None]:
    """The settings, and which classes Π_dom makes rivals. Neither may depend on the scene."""
    of_scenes = rules.guessed | MEASURED | VOCABULARY.keys()
    for rule in rules.deriving.get("set/2", ()):
        if late := rules.closure(rule.shape.reads) & of_scenes:
            raise InputError(
                f"{rule.place}: a setting holds for any scene, so it cannot depend on {min(late)}"
            )
    names = {"model/1": models, "class/1": classes}
    known = Database(rules, {p: (Names.each(own),) for p, own in names.items()})
    check_values(known, SETTINGS)
    policy, stated = Policy.of(known), rules.facts.keys() | rules.deriving.keys()
    if "exclusive/2" in rules.guessed or stated.isdisjoint({"coexist/2", "is_a/2"}):
        return policy, None
    number = {name: place for place, name in enumerate(classes)}
    exclusive = np.eye(len(classes), dtype=bool)
    for pair in zip(*known.table("exclusive", str, str), strict=True):
        if number.keys() >= set(pair):
            one, other = map(number.__getitem__, pair)
            exclusive[one, other] = exclusive[other, one] = True
    return policy, None if exclusive.all() else exclusive
