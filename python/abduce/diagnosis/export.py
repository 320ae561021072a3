"""A diagnosis as files for stock clingo."""

from pathlib import PurePath

from abduce.diagnosis.guide import RESULTS
from abduce.diagnosis.search import encoding
from abduce.diagnosis.steps import Diagnosis
from abduce.program import relations
from abduce.program.language.analysis import Program
from abduce.program.language.source import Source

_WHOLE_FILES = ("faults.lp", "symptoms.lp")


def sources_of(diagnosis: Diagnosis) -> list[Source]:
    """The two rule files, what else they need of the run's rules, the tallies and the search."""
    rules = diagnosis.guide.rules
    needed = rules.closure(RESULTS)
    whole = [s for s in rules.sources if PurePath(s.name).parts[-2:] in _paths()]
    own, names = Program(whole), {source.name for source in whole}
    others = [r.text for r in rules.rules if r.shape.derives & needed and r.source not in names]
    for predicate in sorted(needed & rules.facts.keys()):
        table, theirs = rules.facts[predicate], own.facts.get(predicate)
        if theirs is not None:
            table = table[:, relations.find(table, theirs) < 0]
        others.append(relations.write(predicate, table).rstrip())
    tallies: dict[str, list[relations.Table]] = {}
    for step in diagnosis.tallies:
        for predicate, table in step.items():
            tallies.setdefault(predicate, []).append(table)
    declared = "".join(f"#defined {p}.\n" for p in sorted(needed - rules.deriving.keys()))
    facts = "".join(relations.write(p, relations.union(parts)) for p, parts in tallies.items())
    return [
        *whole,
        Source(
            "other_rules.lp",
            "\n".join(
                filter(
                    None,
                    [*sorted(others, key=lambda text: ":-" not in text), rules.constants, "\n"],
                )
            ),
        ),
        Source("tallies.lp", declared + facts),
        encoding(),
    ]


def _paths() -> list[tuple[str, str]]:
    return [("default", name) for name in _WHOLE_FILES]
