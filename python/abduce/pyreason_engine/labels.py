"""PyReason's labels and nodes, and the ASP atoms that they stand for."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import clingo
import numpy as np

from abduce.program import relations
from abduce.program.language.terms import SCALE
from abduce.pyreason_engine.signatures import Arguments


class Label(NamedTuple):
    predicate: str
    names: tuple[int, ...]
    """The codes of the arguments that are spelt out."""
    edge: bool
    measure: int | None = None
    """The place of the number that its bound holds."""


@dataclass(frozen=True)
class Scale:
    """Maps a measure's integers into PyReason's [0, 1]. Thousandths become plain fractions."""

    low: int
    span: int

    @classmethod
    def of(cls, values: relations.Table) -> "Scale":
        low, span = int(values.min(initial=0)), SCALE
        while low + span < values.max(initial=0):
            span *= 10
        return cls(low, span)

    def bound(self, least: int, most: int) -> str:
        return f":[{(least - self.low) / self.span:.12g},{(most - self.low) / self.span:.12g}]"


class Spelling:
    """Distinct words in the few characters that PyReason allows."""

    def __init__(self) -> None:
        self.words: dict[object, str] = {}
        self._taken: dict[str, int] = {}

    def word(self, key: object, *pieces: str) -> str:
        if key not in self.words:
            word = ".".join(map(_plain, pieces))
            count = self._taken[word] = self._taken.get(word, 0) + 1
            # PyReason takes any label that ends in "forall" for its quantifier.
            clear = count == 1 and not word.endswith("forall")
            self.words[key] = word if clear else f"{word}-{count}"
        return self.words[key]


def _plain(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return re.sub(r"\W+", "_", letters)[:60] or "_"


class Vocabulary:
    """The stated facts by label, and the words for labels and objects."""

    def __init__(
        self, signatures: Mapping[str, Arguments], stated: Mapping[str, relations.Table]
    ) -> None:
        self.signatures = signatures
        self.stated: dict[Label, relations.Table] = {}
        self.scales: dict[tuple[str, int], Scale] = {}
        self._labels, self._nodes = Spelling(), Spelling()
        for predicate, signature in signatures.items():
            facts = stated[predicate]
            self.stated.update(_by_label(predicate, signature, facts))
            self.scales |= {(predicate, p): Scale.of(facts[p]) for p in signature.measures}

    def word(self, label: Label) -> str:
        pieces = [label.predicate.rpartition("/")[0], *map(relations.name_of, label.names)]
        if label.measure is not None and len(self.signatures[label.predicate].measures) > 1:
            pieces.append(f"argument_{label.measure + 1}")
        return self._labels.word(label._replace(edge=False), *pieces)

    def node(self, code: int) -> str:
        return self._nodes.words.get(code) or self._nodes.word(code, f"o{relations.name_of(code)}")

    def objects(self) -> dict[str, str]:
        """The ASP term of each node that has been named."""
        return {word: relations.text_of(code) for code, word in self._nodes.words.items()}  # type: ignore[arg-type]

    def facts(self, label: Label) -> Iterator[str]:
        if (facts := self.stated.get(label._replace(measure=None))) is None:
            return
        word = self.word(label)
        objects = self.signatures[label.predicate].objects[: 1 + label.edge]
        nodes = (",".join(map(self.node, row)) for row in facts[list(objects)].T.tolist())
        if label.measure is None:
            yield from (f"{word}({node})" for node in nodes)
        else:
            scale = self.scales[label.predicate, label.measure]
            for node, value in zip(nodes, facts[label.measure].tolist(), strict=True):
                yield f"{word}({node}){scale.bound(value, value)}"

    def edges(self, labels: set[Label]) -> list[tuple[str, str]]:
        """The pairs of nodes with a fact under one of the labels, the lesser object first."""
        pairs = {
            tuple(sorted(pair, key=lambda code: clingo.parse_term(relations.text_of(code))))
            for label in {label._replace(measure=None) for label in labels if label.edge}
            if label in self.stated
            for pair in self.stated[label][
                list(self.signatures[label.predicate].objects)
            ].T.tolist()
        }
        return [(self.node(first), self.node(second)) for first, second in sorted(pairs)]

    def atom(self, label: Label) -> list[str | int]:
        """The label's ASP predicate and arguments; 0 and 1 are an edge's ends, or both the node."""
        signature = self.signatures[label.predicate]
        arguments: dict[int, str | int] = {
            place: end for end, place in enumerate(signature.objects)
        }
        arguments.update(zip(signature.names, map(relations.text_of, label.names), strict=True))
        return [label.predicate.rpartition("/")[0], *(arguments[p] for p in sorted(arguments))]


def _by_label(
    predicate: str, signature: Arguments, facts: relations.Table
) -> Iterator[tuple[Label, relations.Table]]:
    if not facts.size:
        return
    apart = facts[signature.objects[0]] != facts[signature.objects[-1]]
    keys = np.vstack([facts[list(signature.names)], apart])
    order = np.lexsort([*facts[list(signature.objects)], *keys[::-1]])
    starts = np.flatnonzero(np.diff(keys[:, order], axis=1).any(axis=0)) + 1
    for rows in np.split(order, starts):
        *names, edge = keys[:, rows[0]].tolist()
        yield Label(predicate, tuple(names), bool(edge)), facts[:, rows]
