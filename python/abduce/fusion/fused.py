"""The outcome of a run."""

from functools import cached_property
from pathlib import Path

import numpy as np

from abduce.diagnosis.faults import Fault
from abduce.engines.problem import Answer
from abduce.fusion.labels import Labels, joined_labels
from abduce.fusion.measure.numbers import largest
from abduce.fusion.measured import MeasuredScene
from abduce.fusion.reasoning import Reasoning
from abduce.program.index import Index
from abduce.program.language.terms import SCALE
from abduce.program.relations import find
from abduce.scene.data import Array, Detections
from abduce.support.bundles import bundle


@bundle
class Fused:
    """`detections` is what most callers want."""

    run: MeasuredScene
    reasoning: Reasoning

    @property
    def answer(self) -> Answer:
        """The hypothesis that abduction chose."""
        return self.reasoning.answer

    @property
    def faults(self) -> tuple[Fault, ...]:
        """What the diagnosis found wrong with the models."""
        return self.run.diagnosis.faults if self.run.diagnosis else ()

    @cached_property
    def detections(self) -> Detections:
        """The decisions, under the caller's own image and category ids."""
        return self.run.placing.detections(self.decisions)

    def candidates(self, min_score: float = 0.0) -> Detections:
        """Decisions and rejected candidates from this score up, for ranking metrics."""
        return self.run.placing.detections(self.ranked(min_score))

    def export(self, folder: Path | str) -> None:
        """Write rules and facts such that `python -m clingo FOLDER/*.lp` solves this run."""
        from abduce.fusion.export import write_export

        write_export(self.reasoning, self.run.placing, Path(folder), self.run.diagnosis)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.run.scene.classes

    @cached_property
    def row_label(self) -> Array:
        """For each row of the scene, its class once the rules have corrected it."""
        return self.run.placing.corrected(self.reasoning)

    def holds(self, predicate: str) -> Array:
        """For each row of the scene, whether predicate(Model, Class, Object) holds."""
        scene = self.run.scene
        atoms = self.reasoning.table(predicate, scene.models, self.classes, int)
        return find([scene.model, self.row_label, self.run.placing.object], atoms) >= 0

    @cached_property
    def decisions(self) -> Labels:
        """By image and falling score."""
        return self.run.placing.labels(self.reasoning, self.row_label)

    def ranked(self, min_score: float = 0.0) -> Labels:
        """With the rejected candidates, each of which scores below every decision."""
        decided = self.decisions
        both = joined_labels([decided, self.rejected(decided.score.min(initial=0.5))])
        return both.take(both.score >= min_score).in_order()

    def rejected(self, top: float) -> Labels:
        """The candidates that got no label, less those that a rule drops.

        Each scores below `top` and below its class's bar. Those that the rules give no score come
        last, in the order of their models' own scores.
        """
        keys = np.array([self.row_label, self.run.placing.object])
        settled = (self.reasoning.table(name, self.classes, int) for name in ("label", "dropped"))
        rows = np.flatnonzero(np.all([find(keys, table) < 0 for table in settled], axis=0))
        samples, group = np.unique(Index(keys[:, rows]).group, return_inverse=True)
        keys = keys[:, rows[samples]]
        *scored, chance = self.reasoning.table("chance", self.classes, int, int)
        place, own = find(keys, scored), largest(group, self.run.scene.score[rows], len(samples))
        chance = np.where(place < 0, own, np.append(chance.clip(0, SCALE), 0)[place]) / SCALE
        *barred, bar = self.reasoning.table("bar_in_force", self.classes, int)
        bar = np.append(bar, 0)[find(keys[:1], barred)] / SCALE
        score = np.minimum(
            chance, np.where(bar > 0, bar.clip(max=top), top) * (0.9 + 0.09 * chance)
        )
        return self.run.placing.merged(list(keys), rows, group, score)
