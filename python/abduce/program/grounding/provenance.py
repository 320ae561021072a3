"""Why an atom holds, or does not: which rule fired, with which values, or where it stopped."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from abduce.program import relations
from abduce.program.grounding.database import Database
from abduce.program.language.parsing import parse, statement_of
from abduce.program.language.source import STRING, Source, screen
from abduce.program.language.stages import Stage
from abduce.program.language.syntax import Atom, Literal, Statement, Term, variables_of
from abduce.program.relations import Table
from abduce.support.errors import InputError

MEASURED = "measured"


@dataclass(frozen=True)
class Instance:
    """A rule with values, as terms, for some of its variables."""

    rule: Statement
    values: Mapping[str, str]

    def show(self, part: str) -> str:
        """A part of the rule's shape, with its constants and these values."""
        return self.rule.fill(part, self.values)

    @property
    def body(self) -> list[Literal]:
        return [literal for literal in self.rule.shape.body if literal.text]

    def __str__(self) -> str:
        return ", ".join(f"{name} = {value}" for name, value in self.values.items())


def global_variables(literals: Sequence[Literal]) -> list[str]:
    return list(variables_of(term for literal in literals for term in literal.outer_terms))


def instances(
    atoms: Database, start: Instance, literals: Sequence[Literal] | None = None, limit: int = 50
) -> tuple[list[Instance], int]:
    """The first ways to make the literals (by default the whole body) true, and their number."""
    literals = start.body if literals is None else literals
    names = [name for name in global_variables(literals) if name not in start.values]
    return _solutions(atoms, start, "; ".join(literal.text for literal in literals), names, limit)


def _solutions(
    atoms: Database, start: Instance, body: str, names: Sequence[str], limit: int
) -> tuple[list[Instance], int]:
    body = start.show(body) or "#true"
    probe = statement_of(f"__holds({','.join(['0', *names])}) :- {body}.", start.rule)
    found = atoms.fire(Stage(probe, None, [start.rule]))
    first = found[1:, np.lexsort(found[::-1])[:limit]].T.tolist()
    values = (dict(zip(names, map(relations.text_of, row), strict=True)) for row in first)
    return [Instance(start.rule, {**start.values, **more}) for more in values], found.shape[1]


def value(atoms: Database, instance: Instance, part: str) -> str | None:
    """What a term or an aggregate comes to, or None while some variable in it has no value."""
    if isinstance(part, Term) and part.kind in ("variable", "anonymous"):
        return instance.values.get(part)
    if isinstance(part, Term) and part.is_constant:
        return instance.rule.fill(part)
    try:
        found, count = _solutions(atoms, instance, f"__V = {part}", ["__V"], 1)
    except InputError:
        return None
    return found[0].values["__V"] if count == 1 else None


@dataclass(frozen=True)
class Goal:
    """An atom, with None for each argument that may be anything."""

    name: str
    terms: tuple[str | None, ...]

    @classmethod
    def of(cls, atoms: Database, instance: Instance, atom: Atom) -> "Goal":
        return cls(atom.name, tuple(value(atoms, instance, term) for term in atom.arguments))

    @classmethod
    def read(cls, atoms: Database, text: str) -> "Goal":
        """An atom as a user types it, such as `error("fog",_,12)`."""
        statements, _ = parse(screen([Source("the atom", text.strip().rstrip(".") + ".")])[0])
        if (
            len(statements) != 1
            or statements[0].shape.body
            or not (head := statements[0].shape.head)
        ):
            raise InputError(f'{text} is not one atom, such as label("car",12)')
        require_known(atoms, head.predicate)
        return cls.of(atoms, Instance(statements[0], {}), head)

    @property
    def predicate(self) -> str:
        return f"{self.name}/{len(self.terms)}"

    def __str__(self) -> str:
        return f"{self.name}({','.join(t or '_' for t in self.terms)})" if self.terms else self.name

    def among(self, table: Table, limit: int = 50) -> list["Goal"]:
        """The table's atoms that fit."""
        for place, term in enumerate(self.terms):
            if term is not None:
                table = table.compress(table[place] == relations.code(term), axis=1)
        rows = table[:, :limit].T.tolist()
        rows.sort(key=lambda row: [(min(x, relations.TERMS), relations.text_of(x)) for x in row])
        return [Goal(self.name, tuple(map(relations.text_of, row))) for row in rows]

    def true_in(self, atoms: Database, limit: int = 50) -> list["Goal"]:
        return self.among(atoms[self.predicate], limit)


def require_known(atoms: Database, predicate: str) -> None:
    program = atoms.program
    if predicate not in {*program.read, *program.deriving, *program.facts, *atoms.facts}:
        raise InputError(f"no rule or fact mentions {predicate}")


def candidates(atoms: Database, goal: Goal) -> Iterator[Instance]:
    """The rules whose head can be the goal, with the values that this takes."""
    for rule in atoms.program.deriving.get(goal.predicate, ()):
        for head in rule.shape.heads:
            if head.predicate == goal.predicate and (instance := _unified(rule, head, goal)):
                yield instance


def _unified(rule: Statement, head: Atom, goal: Goal) -> Instance | None:
    values: dict[str, str] = {}
    for argument, term in zip(head.arguments, goal.terms, strict=True):
        if term is None:
            continue
        if argument.is_variable:
            if values.setdefault(argument, term) != term:
                return None
        elif argument.is_constant:
            if rule.fill(argument) != term:
                return None
        else:  # A computed argument becomes a last condition of the body.
            equation = Literal.comparison(argument, "=", Term.constant(len(rule.constants)))
            shape = replace(rule.shape, body=(*rule.shape.body, equation))
            rule = replace(rule, shape=shape, constants=(*rule.constants, term))
    return Instance(rule, values)


def derivations(atoms: Database, goal: Goal) -> Iterator[Instance]:
    """For each rule that derives the goal, one way in which it does."""
    for start in candidates(atoms, goal):
        yield from instances(atoms, start, limit=1)[0]


def stated_at(atoms: Database, goal: Goal) -> str | None:
    """The file and line of a fact, MEASURED if Python supplied it, or else None."""
    if goal.among(atoms.measured(goal.predicate)):
        return MEASURED
    if not goal.among(atoms.stated(goal.predicate)):
        return None
    for statement in atoms.program.statements:
        head = statement.shape.head
        if head and statement.constants[:1] == goal.terms[:1] and statement.text == f"{goal}.":
            return statement.place
    tokens = map(re.escape, re.findall(rf"{STRING}|.", str(goal)))
    pattern = re.compile(r"(?:^|\. *)" + " ?".join(tokens), re.MULTILINE)
    places = (
        s.place(found.start()) for s in atoms.program.sources if (found := pattern.search(s.text))
    )
    return next(places, "a rule file")


def obstacles(atoms: Database, start: Instance, limit: int = 8) -> list[tuple[Instance, Literal]]:
    """One for each way to make the first atom true, such as each model that saw an object."""
    first = [literal for literal in start.body if literal.binds][:1]
    branches = instances(atoms, start, first, limit)[0] if first else []
    return [found for branch in branches or [start] if (found := obstacle(atoms, branch))]


def obstacle(atoms: Database, start: Instance) -> tuple[Instance, Literal] | None:
    """The first literal that cannot be made true, with the values up to there, if there is one."""
    body = sorted(start.body, key=lambda literal: not literal.binds)
    passed: list[Literal] = []
    waiting, reached = list(body), start
    for _ in range(len(body) ** 2):
        literal = waiting.pop(0)
        try:
            found, _ = instances(atoms, start, [*passed, literal], limit=1)
        except InputError:  # It needs a value that a later literal gives.
            waiting.append(literal)
            continue
        if not found:
            return reached, literal
        passed.append(literal)
        reached = found[0]
        if not waiting:
            break
    return None
