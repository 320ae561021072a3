"""Definitions in a user's rule files that could have no effect, or no single meaning."""

import re
from collections.abc import Collection, Iterator
from typing import NoReturn

import numpy as np

from abduce.diagnosis import guide
from abduce.fusion.reasoning.rules import RESULTS
from abduce.program import relations
from abduce.program.grounding.database import Database
from abduce.program.index import Index
from abduce.program.language.analysis import Program
from abduce.program.language.lint import first_mention, hint_at
from abduce.program.language.source import STRING
from abduce.program.language.stages import Stage
from abduce.program.language.syntax import Statement
from abduce.program.relations import TERMS, Table, text_of
from abduce.support.errors import InputError

YOURS = frozenset(
    """error/3 error_at/4 corrected/4 coexist/2 is_a/2 incompatible/4 always_accept/2 never_accept/2
    must_cover/1 no_say/3 does_not_cover/2 model_weight/2 reliability/4 reason/3 reason/4 weight/2
    set/2 nothing/1 bar/2 class_cost/2 dropped/2 label/2 force_fault/2 forbid_fault/2 fault_cost/2
    box_columns/5 tried_offset/1 image_kind/2 explains/4""".split()  # noqa: SIM905
)
"""The predicates that are there for users to define."""
_EXTENSIBLE = frozenset(
    """class/1 model/1 epsilon/1 budget/2 predicts/3 trusted/3 kind_of/2 related/2 exclusive/2
    pair/2 accept_at/3 accept/2 assign/2 conflict/4 clash/2 backs/4 viable/2 contest/4 upset/4
    lost/2 beaten/2 condition/4 lvp_error/4 dk_error/4 looks_like/5 forged/4
    outvoted_pair/3 doubtful_pair/2""".split()  # noqa: SIM905
)
"""Those that a rule can add to, though it seldom needs to."""
RETIRED = {
    "evidence/4": "read backs/4 for a model's part of the vote, or define reason/3",
    "ignored/2": "read set_aside/2 in its place",
}
_ONE_VALUE = {
    "set/2": ("set/2", 0),
    "default/2": ("default/2", 0),
    "learned/2": ("learned/2", 0),
    "learned_weight/2": ("learned_weight/2", -TERMS),
    "nothing/1": ("own_nothing/1", 0),
    "bar/2": ("own_bar/2", 0),
    "class_cost/2": ("class_cost/2", 1),
    "model_weight/2": ("model_weight/2", 0),
    "weight/2": ("weight/2", -TERMS),
    "reliability/4": ("own_reliability/4", 0),
}
"""Where the user's values are found, and the lowest that makes sense."""
SETTINGS = ("set/2", "default/2", "learned/2")
_NUMBERS = {
    "reason/3": {1: "object"},
    "reason/4": {1: "object", 3: "degree"},
    "dropped/2": {1: "object"},
    "error/3": {2: "object"},
    "no_say/3": {2: "object"},
}

Signature = tuple[str, int]
"""A term's name, and how many arguments it has."""


def check_definitions(rules: Program, own: Collection[str], measured: Collection[str]) -> None:
    """`own` names the user's sources, and `measured` the predicates that only Python can give."""
    defined = rules.deriving.keys() | rules.facts.keys()
    shipped = {p for r in rules.rules if r.source not in own for p in r.shape.derives}
    diagnosing = guide.RESULTS if "cost_of_fault/2" in defined else ()
    read = (p for rule in rules.searching for p in rule.shape.reads)
    effective = rules.closure([*RESULTS, "setting/2", *read, *diagnosing])
    for statement in (s for s in rules.statements if s.source in own):
        for predicate in sorted(statement.shape.reads & RETIRED.keys() - defined):
            raise InputError(f"{statement.place}: there is no {predicate}: {RETIRED[predicate]}")
        for predicate in sorted(statement.shape.derives - _EXTENSIBLE):
            if predicate in RETIRED and predicate not in rules.read:
                cause = RETIRED[predicate]
            elif predicate in YOURS:
                cause = "" if predicate in effective else "no rule of this method reads it"
            elif predicate == "model_fault/2" and diagnosing:
                cause = "the diagnosis finds it. To state a fault, define force_fault/2"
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
    reasons, stated = list(_terms(rules, "reason", 2)), list(_terms(rules, "weight", 0))
    weighed = {name for _, name in (*stated, *_terms(rules, "learned_weight", 0))}
    unfitted = set(own).difference(fitted)
    for statement, name in reasons:
        has_weight = weighed & {name, None} if name else stated
        if statement and statement.source in unfitted and not has_weight:
            what = f"the reason {_written(name)}" if name else "this reason"
            example = _written(name) if name else "its_name"
            raise InputError(
                f"{statement.place}: {what} has no weight, and so no effect: learn one with "
                f"`abduce fit --rules`, or state one, as in weight({example}, -1000)."
            )
    known = {name for _, name in reasons}
    for statement, name in stated:
        if name and not known & {name, None}:
            place = statement.place if statement else first_mention(rules, name[0])
            same = [_written(other) for other in known if other and other[0] == name[0]]
            hint = hint_at(name[0], {other[0] for other in known if other})
            hint = f"; it is written {min(same)}" if same else hint
            raise InputError(f"{place}: there is no reason {_written(name)} for this weight{hint}")


def _written(name: Signature) -> str:
    return f"{name[0]}({', '.join(['...'] * name[1])})" if name[1] else name[0]


def check_settings(rules: Program, measuring: Collection[str], boxes: bool) -> None:
    """Each setting that the user gives must be read, by a rule or by the `measuring`."""
    idle = set() if boxes else _for_boxes(rules)
    atoms = (atom for rule in rules.rules if rule not in idle for atom in rule.shape.atoms)
    read = {atom.arguments[0] for atom in atoms if atom.predicate == "setting/2"}
    for statement, name in _names(rules, "set", 0):
        if name and name not in {*read, *measuring} and not any(x.is_variable for x in read):
            place = statement.place if statement else first_mention(rules, name)
            raise InputError(f"{place}: setting {name} has no effect: this run does not use it")


def _for_boxes(rules: Program) -> set[Statement]:
    """The rules that cannot fire for classifiers."""
    absent, idle = {"has_boxes/0"}, set[Statement]()
    while more := {
        rule
        for rule in rules.rules
        if rule not in idle and any(atom.predicate in absent for atom in rule.shape.required)
    }:
        idle |= more
        absent |= {p for p, own in rules.deriving.items() if idle.issuperset(own)} - {*rules.facts}
    return idle


def weighed_names(rules: Program, *predicates: str) -> set[str | None]:
    return {name for predicate in predicates for _, name in _names(rules, predicate, 0)}


def reason_names(rules: Program) -> Iterator[tuple[Statement | None, str | None]]:
    return _names(rules, "reason", 2)


def word_of(term: str) -> str:
    """A term without its arguments."""
    return term if term[0] == '"' else term.partition("(")[0]


def _names(rules: Program, name: str, place: int) -> Iterator[tuple[Statement | None, str | None]]:
    return ((statement, term and term[0]) for statement, term in _terms(rules, name, place))


def _terms(
    rules: Program, name: str, place: int
) -> Iterator[tuple[Statement | None, Signature | None]]:
    """What stands at a place in the heads of that name. None for a variable."""
    for statement in rules.statements:
        for atom in statement.shape.heads:
            if atom.name == name and len(atom.arguments) > max(place, 1):
                term = atom.arguments[place]
                if term.kind == "function":
                    yield statement, (term.operator, len(term.parts))
                elif term.kind in ("variable", "operation"):
                    yield statement, None
                else:
                    yield statement, (statement.fill(term), 0)
    for predicate, table in rules.facts.items():
        if predicate.startswith(f"{name}/") and len(table) > max(place, 1):
            yield from ((None, _signature(text_of(value))) for value in set(table[place].tolist()))


def _signature(term: str) -> Signature:
    if (word := word_of(term)) == term:
        return word, 0
    outer = re.sub(STRING, "", term[len(word) + 1 : -1])
    while "(" in outer:
        outer = re.sub(r"\([^()]*\)", "", outer)
    return word, outer.count(",") + 1


def check_outcome(atoms: Database) -> None:
    """What can be checked only once the rules have run on a scene."""
    check_values(atoms, [predicate for predicate in _ONE_VALUE if predicate not in SETTINGS])
    program = atoms.program
    for predicate, places in _NUMBERS.items():
        for place, what in places.items() if predicate in program.read else ():
            if (wrong := (table := atoms[predicate])[place] >= TERMS).any():
                _refuse(
                    atoms, predicate, table[:, [wrong.argmax()]], f"needs a number as its {what}"
                )
    costs = atoms["class_cost/2"] if "class_cost/2" in program.read else np.empty((2, 0))
    if costs.size and atoms["chance/3"].size and not atoms["common_bar/1"].any():
        cause = "has no effect while the bar is 0: state a bar too, as in nothing(500)"
        _refuse(atoms, "class_cost/2", costs[:, :1], cause)


def check_values(atoms: Database, predicates: Collection[str]) -> None:
    """Each setting, bar, weight or share must be one number."""
    for predicate in predicates:
        source, lowest = _ONE_VALUE[predicate]
        if source not in atoms.program.read or not (table := atoms[source]).size:
            continue
        least = f" from {lowest} up" if lowest >= 0 else ""
        keys = Index(table[:-1] if len(table) > 1 else np.zeros_like(table))
        unknown = np.zeros(table.shape[1], bool)
        if predicate == "set/2":
            unknown = relations.places(table[0], atoms["default/2"][0]) < 0
        for wrong, cause in (
            ((table[-1] >= TERMS) | (table[-1] < lowest), f"needs a number{least}"),
            (keys.sizes[keys.group] > 1, "has two values; give it one"),
            (unknown, "names no setting of policy.lp"),
        ):
            if wrong.any():
                _refuse(atoms, predicate, table[:, [wrong.argmax()]], cause)


def _refuse(atoms: Database, predicate: str, table: Table, cause: str) -> NoReturn:
    """At the place of the table's one atom."""
    program, atom = atoms.program, relations.write(predicate, table).rstrip(".\n")
    rules = [rule for rule in program.deriving.get(predicate, ()) if rule.shape.head]
    for rule in reversed(rules):
        if (atoms.fire(Stage(rule, None, [rule])) == table).all(axis=0).any():
            raise InputError(f"{rule.place}: {atom} {cause}")
    name = predicate.partition("/")[0]
    stating = re.compile(r"\s*".join(map(re.escape, re.split(r"([(),])", atom))))
    for source in reversed(program.sources):
        if found := stating.search(source.text):
            raise InputError(f"{source.place(found.start())}: {atom} {cause}")
    raise InputError(f"{first_mention(program, name)}: {atom} {cause}")
