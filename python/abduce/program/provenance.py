"""Why an atom holds, or does not: which rule fired, with which values, or where it stopped."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from abduce.errors import InputError
from abduce.program import tables
from abduce.program.database import Database
from abduce.program.source import STRING
from abduce.program.stages import Stage
from abduce.program.syntax import CONSTANT, VARIABLE, Literal, Statement, shape_of, statement_of
from abduce.program.tables import Table


@dataclass(frozen=True)
class Instance:
    """A rule with values, as terms, for some of its variables."""

    rule: Statement
    values: Mapping[str, str]

    def show(self, part: str) -> str:
        """A part of the rule's shape, with its constants and these values."""
        known = rf"{CONSTANT.pattern}|{VARIABLE.pattern}"
        return re.sub(known, lambda m: self.values.get(m[0]) or self.rule.fill(m[0]), part)

    @property
    def body(self) -> list[Literal]:
        return [literal for literal in self.rule.shape.body if literal.text]

    def __str__(self) -> str:
        return ", ".join(f"{name} = {value}" for name, value in self.values.items())


def global_variables(literals: Sequence[Literal]) -> list[str]:
    outside = (",".join(x.terms[:2]) if x.elements or x.terms else x.text for x in literals)
    return list(dict.fromkeys(VARIABLE.findall(",".join(outside))))


def instances(
    atoms: Database, start: Instance, literals: Sequence[Literal] | None = None, limit: int = 50
) -> tuple[list[Instance], int]:
    """The first ways to make the literals (by default the whole body) true, and their number."""
    literals = start.body if literals is None else literals
    names = [name for name in global_variables(literals) if name not in start.values]
    body = "; ".join(start.show(literal.text) for literal in literals) or "#true"
    probe = statement_of(f"__holds({','.join(['0', *names])}) :- {body}.", start.rule)
    found = tables.union([atoms.fire(Stage(probe, None, [start.rule]))[0]])
    first = found[1:, np.lexsort(found[::-1])[:limit]].T.tolist()
    values = (dict(zip(names, map(tables.text_of, row), strict=True)) for row in first)
    return [Instance(start.rule, {**start.values, **more}) for more in values], found.shape[1]


def _ground(atom: str) -> tuple[str, Table]:
    return next(iter(tables.read(atom).items()))


def holds(atoms: Database, atom: str) -> bool:
    predicate, wanted = _ground(atom)
    return _among(wanted, atoms[predicate])


def _among(wanted: Table, table: Table) -> bool:
    return bool((table == wanted).all(axis=0).any())


def candidates(atoms: Database, atom: str) -> Iterator[Instance]:
    """The rules whose head can be this ground atom, with the values that this takes."""
    predicate, wanted = _ground(atom)
    terms = [tables.text_of(value) for value in wanted[:, 0].tolist()]
    for rule in atoms.program.deriving.get(predicate, ()):
        for head in (head for head in rule.shape.heads if head.predicate == predicate):
            values: dict[str, str] = {}
            equations, constants = "", rule.constants
            for argument, term in zip(head.arguments, terms, strict=True):
                if VARIABLE.fullmatch(argument):
                    fits = values.setdefault(argument, term) == term
                elif CONSTANT.fullmatch(argument):
                    fits = rule.fill(argument) == term
                else:
                    equations += f"{argument} = ${len(constants)}; "
                    fits, constants = True, (*constants, term)
                if not fits:
                    break
            else:
                computed = shape_of(f"#false :- {equations[:-2]}.").body[:-1] if equations else ()
                shape = replace(rule.shape, body=(*rule.shape.body, *computed))
                yield Instance(replace(rule, shape=shape, constants=constants), values)


def derivations(atoms: Database, atom: str) -> list[Instance]:
    """For each rule that derives the atom, one way in which it does."""
    return [
        found for rule in candidates(atoms, atom) for found in instances(atoms, rule, limit=1)[0]
    ]


def stated_at(atoms: Database, atom: str) -> str | None:
    """The file and line of a fact, "measured" if Python supplied it, or else None."""
    predicate, wanted = _ground(atom)
    if _among(wanted, atoms.measured(predicate)):
        return "measured"
    if not _among(wanted, atoms.stated(predicate)):
        return None
    name = predicate.rpartition("/")[0]
    for statement in atoms.program.statements:
        if statement.shape.text.startswith(name) and statement.text == f"{atom}.":
            return statement.place
    tokens = map(re.escape, re.findall(rf"{STRING}|.", atom))
    pattern = re.compile("^" + " ?".join(tokens), re.MULTILINE)
    return next(s.place(m.start()) for s in atoms.program.sources if (m := pattern.search(s.text)))


def origin(atoms: Database, atom: str) -> str:
    """Where a true atom comes from."""
    return stated_at(atoms, atom) or derivations(atoms, atom)[0].rule.place


def obstacle(atoms: Database, start: Instance) -> tuple[Instance, Literal] | None:
    """The first literal that cannot be made true, with the values up to there; None if it fires."""
    waiting = sorted(start.body, key=lambda literal: not literal.binds)
    passed: list[Literal] = []
    reached = start
    while waiting:
        for literal in waiting:
            try:
                found, _ = instances(atoms, start, [*passed, literal], limit=1)
            except InputError:  # It needs a value that a later literal gives.
                continue
            if not found:
                return reached, literal
            reached = found[0]
            passed.append(literal)
            waiting.remove(literal)
            break
        else:
            return None if instances(atoms, start)[1] else (reached, waiting[0])
    return None
