"""One step of a diagnosis: the tallies that it gives the rules, and what they make of them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field

import numpy as np

from abduce.diagnosis.faults import QUESTIONS, Reading, kind_of
from abduce.diagnosis.guide import Guide
from abduce.diagnosis.habits import Habits
from abduce.diagnosis.sample import Sample
from abduce.program import relations
from abduce.program.grounding.database import Database
from abduce.program.language.terms import term
from abduce.scene.data import Array
from abduce.support.bundles import bundle

Row = Sequence[int | str]
"""A fact's arguments: numbers, and terms as text."""


@bundle
class Inquiry:
    guide: Guide
    sample: Sample
    habits: Mapping[str, Habits]
    exclusive: Array | None = None
    """Classes × classes: those that one object cannot both have. None means any two."""
    tallies: dict[str, list[Row]] = field(default_factory=dict)
    evidence: dict[tuple[int, str], str] = field(default_factory=dict)
    """By model and reading, as the rules write it."""

    @property
    def has_enough(self) -> bool:
        """Whether there are images enough to look for a new fault."""
        return len(self.sample.scene.image_ids) >= self.guide.fewest_images

    def add(self, predicate: str, rows: Iterable[Row]) -> None:
        self.tallies.setdefault(predicate, []).extend(rows)

    def tables(self) -> dict[str, relations.Table]:
        scene = self.sample.scene
        names = {"model/1": scene.models[: len(self.sample.models)], "class/1": scene.classes}
        found = {predicate: relations.codes_of(own)[None] for predicate, own in names.items()}
        return found | {p: table_of(p, rows) for p, rows in self.tallies.items()}

    def atoms(self) -> Database:
        """What the rules derive from the tallies so far."""
        return self.guide.atoms(self.tables())

    def rows(self, predicate: str) -> list[tuple[str, ...]]:
        return texts_of(self.atoms()[predicate])

    def known(self, model: int, question: str) -> list[Reading]:
        """The reading that `fit` found for the model, if any."""
        faults = self.guide.known.get(self.sample.scene.models[model], ())
        own = tuple(text for text in faults if QUESTIONS.get(kind_of(text)) == question)
        return [own] if own else []

    def propose(self, question: str, model: int, readings: Sequence[Reading]) -> None:
        """They are numbered from 1."""
        name = self.sample.names[model]
        self.add(
            "proposed_reading/5",
            (
                (question, name, number, kind_of(text), text)
                for number, reading in enumerate(readings, 1)
                for text in reading
            ),
        )
        forced = self.guide.forced.get(self.sample.scene.models[model], ())
        if readings and question in (QUESTIONS.get(kind_of(text)) for text in forced):
            self.add("forced_question/2", [(question, name)])

    def offered(self, question: str) -> dict[int, list[int]] | None:
        """The numbers of each model's readings that the rules keep. None if they keep none."""
        names = self.sample.names
        found = [row[1:] for row in self.rows("reading_offered/3") if row[0] == question]
        own = {m: [int(r) for name, r in found if name == names[m]] for m in range(len(names))}
        return {model: [0, *sorted(numbers)] for model, numbers in own.items()} if found else None

    def who(self, model: int) -> str:
        """For a sentence."""
        sample = self.sample
        return sample.scene.models[model] if model in sample.models else "the truth"

    def class_term(self, label: int) -> str:
        return term(self.sample.scene.classes[label])


def table_of(predicate: str, rows: Sequence[Row]) -> relations.Table:
    codes = [[relations.code(x) if isinstance(x, str) else x for x in row] for row in rows]
    return relations.union([np.array(codes, np.int64).reshape(-1, relations.arity(predicate)).T])


def texts_of(table: relations.Table) -> list[tuple[str, ...]]:
    return sorted(tuple(map(relations.text_of, row)) for row in table.T.tolist())
