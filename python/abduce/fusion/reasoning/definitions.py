"""Definitions in a user's rule files that could have no effect, or no single meaning."""

from collections.abc import Collection, Iterator

import numpy as np

from abduce.fusion.reasoning.rules import RESULTS
from abduce.program import relations
from abduce.program.grounding.database import Database
from abduce.program.index import Index
from abduce.program.language.analysis import Program
from abduce.program.language.lint import first_mention, hint_at
from abduce.program.language.syntax import Statement
from abduce.program.relations import TERMS, text_of
from abduce.support.errors import InputError

YOURS = frozenset(
    """error/3 error_at/4 corrected/4 coexist/2 is_a/2 incompatible/4 always_accept/2 never_accept/2
    must_cover/1 no_say/3 does_not_cover/2 model_weight/2 reliability/4 reason/3 reason/4 weight/2
    set/2 nothing/1 bar/2 class_cost/2 dropped/2 label/2""".split()  # noqa: SIM905
)
"""The predicates that are there for users to define."""
_EXTENSIBLE = frozenset(
    """class/1 model/1 epsilon/1 budget/2 predicts/3 trusted/3 kind_of/2 related/2 exclusive/2
    pair/2 accept_at/3 accept/2 assign/2 conflict/4 clash/2 backs/4 viable/2 contest/4 upset/4
    lost/2 beaten/2 condition/4 lvp_error/4 dk_error/4 looks_like/5 forged/4
    outvoted_pair/3""".split()  # noqa: SIM905
)
"""Those that a rule can add to, though it seldom needs to."""
RETIRED = {
    "evidence/4": "read backs/4 for a model's part of the vote, or define reason/3",
    "ignored/2": "read set_aside/2 in its place",
}
_ONE_VALUE = {
    "set/2": ("set/2", 0),
    "nothing/1": ("own_nothing/1", 0),
    "bar/2": ("own_bar/2", 0),
    "class_cost/2": ("class_cost/2", 1),
    "model_weight/2": ("model_weight/2", 0),
    "weight/2": ("weight/2", -TERMS),
    "reliability/4": ("own_reliability/4", 0),
}
"""Where the user's values are found, and the lowest that makes sense."""


def check_definitions(rules: Program, own: Collection[str], measured: Collection[str]) -> None:
    """`own` names the user's sources, and `measured` the predicates that only Python can give."""
    defined = rules.deriving.keys() | rules.facts.keys()
    shipped = {p for r in rules.rules if r.source not in own for p in r.shape.derives}
    read = (p for rule in rules.searching for p in rule.shape.reads)
    effective = rules.closure([*RESULTS, "setting/2", *read])
    for statement in (s for s in rules.statements if s.source in own):
        for predicate in sorted(statement.shape.reads & RETIRED.keys() - defined):
            raise InputError(f"{statement.place}: there is no {predicate}: {RETIRED[predicate]}")
        for predicate in sorted(statement.shape.derives - _EXTENSIBLE):
            if predicate in RETIRED and predicate not in rules.read:
                cause = RETIRED[predicate]
            elif predicate in YOURS:
                cause = "" if predicate in effective else "no rule of this method reads it"
            elif predicate in measured:
                cause = "it is measured. To change a score, define reason/3"
            elif predicate in shipped:
                place = next(r.place for r in rules.deriving[predicate] if r.source not in own)
                raise InputError(
                    f"{statement.place}: {predicate} belongs to the rule at {place}: "
                    "edit that rule, or give yours another name"
                )
            else:
                cause = ""
            if cause:
                raise InputError(f"{statement.place}: defining {predicate} has no effect: {cause}")


def check_weights(rules: Program, own: Collection[str], fitted: Collection[str]) -> None:
    """Each of the user's reasons needs a weight, unless `fit` saw it, and each weight a reason."""
    reasons = list(reason_names(rules))
    weighed = {name for p in ("weight", "learned_weight") for _, name in _names(rules, p, 0)}
    known = {name for _, name in reasons}
    unfitted = set(own).difference(fitted)
    for statement, name in reasons:
        if name and statement and statement.source in unfitted and not weighed & {name, None}:
            raise InputError(
                f"{statement.place}: the reason {name} has no weight, and so no effect: learn one "
                f"with `abduce fit --rules`, or state one, as in weight({name}, -1000)."
            )
    for statement, name in _names(rules, "weight", 0):
        if name and not known & {name, None}:
            place = statement.place if statement else first_mention(rules, name)
            hint = hint_at(name, {other for other in known if other})
            raise InputError(f"{place}: there is no reason {name} for this weight{hint}")


def check_settings(rules: Program, measuring: Collection[str]) -> None:
    """Each setting that the user gives must be read, by a rule or by the `measuring`."""
    atoms = (atom for rule in rules.rules for atom in rule.shape.atoms)
    read = {atom.arguments[0] for atom in atoms if atom.predicate == "setting/2"}
    for statement, name in _names(rules, "set", 0):
        if name and name not in {*read, *measuring} and not any(x.is_variable for x in read):
            place = statement.place if statement else first_mention(rules, name)
            raise InputError(f"{place}: setting {name} has no effect: this run does not use it")


def reason_names(rules: Program) -> Iterator[tuple[Statement | None, str | None]]:
    return _names(rules, "reason", 2)


def word_of(term: str) -> str:
    """A term without its arguments."""
    return term if term[0] == '"' else term.partition("(")[0]


def _names(rules: Program, name: str, place: int) -> Iterator[tuple[Statement | None, str | None]]:
    """What stands at a place in the heads of that name, less any arguments. None for a variable."""
    for statement in rules.statements:
        for atom in statement.shape.heads:
            if atom.name == name and len(atom.arguments) > max(place, 1):
                term = atom.arguments[place]
                word = term.operator if term.kind == "function" else statement.fill(term)
                yield statement, None if term.kind in ("variable", "operation") else word
    for predicate, table in rules.facts.items():
        if predicate.startswith(f"{name}/") and len(table) > max(place, 1):
            yield from ((None, word_of(text_of(value))) for value in set(table[place].tolist()))


def check_values(atoms: Database, predicates: Collection[str] = tuple(_ONE_VALUE)) -> None:
    """Each setting, bar, weight or share of the user's must be one number."""
    program = atoms.program
    for predicate in predicates:
        source, lowest = _ONE_VALUE[predicate]
        if source not in program.read or not (table := atoms[source]).size:
            continue
        name = predicate.partition("/")[0]
        least = f" from {lowest} up" if lowest >= 0 else ""
        keys = table[:-1] if len(table) > 1 else np.zeros_like(table)
        unknown = np.zeros(table.shape[1], bool)
        if predicate == "set/2":
            unknown = relations.places(table[0], atoms["default/2"][0]) < 0
        for wrong, cause in (
            ((table[-1] >= TERMS) | (table[-1] < lowest), f"needs a number{least}"),
            (Index(keys).sizes[Index(keys).group] > 1, "has two values; give it one"),
            (unknown, "names no setting of policy.lp"),
        ):
            if wrong.any():
                atom = relations.write(predicate, table[:, [wrong.argmax()]]).rstrip(".\n")
                own = [r for r in program.statements if predicate in r.shape.derives]
                place = own[-1].place if own else first_mention(program, name)
                raise InputError(f"{place}: {atom} {cause}")
