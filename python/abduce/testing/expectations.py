"""Whether an answer is what a rule test expects, and if not, why not."""

from collections.abc import Iterator, Sequence

import clingo

from abduce.fusion.reasoning import Reasoning
from abduce.program import relations
from abduce.program.grounding.database import Database
from abduce.program.grounding.provenance import Goal, require_known
from abduce.program.language.analysis import Program
from abduce.program.language.parsing import parse
from abduce.program.language.source import Source, screen
from abduce.program.language.syntax import Atom, Term
from abduce.support.errors import InputError
from abduce.testing.directives import Directive
from abduce.workbench.proof import Prover, Step

_ANY = Term.function("__any")
_EXPLAINED = 5
"""Wrong atoms explained for one directive."""

Mismatch = tuple[str, Goal]
"""What was expected of an atom."""


def unmet(reasoning: Reasoning, expected: Sequence[Directive]) -> list[Step]:
    """A step for each expectation that fails, with the explanation below it."""
    answer, atoms = reasoning.answer, reasoning.atoms
    named = {directive: _goals(atoms, directive) for directive in expected}
    if answer.status in ("infeasible", "unknown"):
        if any(d.name == "status" and d.value == answer.status for d in expected):
            return []
        why = reasoning.clash().splitlines() if answer.status == "infeasible" else []
        text = f"{expected[0].source}: the status is {answer.status}"
        return [Step(text, steps=[*map(Step, why)])]

    steps, settled = [], set()
    for directive, goals in named.items():
        name, wrong = directive.name, []
        if name in ("status", "pred", "conflicts"):
            if (actual := str(getattr(answer, name))) != directive.value:
                text = f"{directive.place}: expected {name} {directive.value}, but it is {actual}"
                steps.append(Step(text, steps=[Step(_hypothesis(reasoning))]))
        elif name == "not":
            wrong = [("no", goal) for goal in goals if goal.true_in(atoms, 1)]
        else:
            wrong = [("", goal) for goal in goals if not goal.true_in(atoms, 1)]
        if (predicate := _whole(directive)) and predicate not in settled:
            settled.add(predicate)  # Several lines may share the listing of one predicate.
            listed = [g for d in expected if _whole(d) == predicate for g in named[d]]
            wrong += (("no", goal) for goal in _others(atoms, predicate, listed))
        steps += _explained(reasoning, directive, wrong)
    return steps


def _whole(directive: Directive) -> str:
    """The predicate of which the directive lists every atom, if any."""
    return "accept/2" if directive.name == "accepted" else directive.predicate


def _hypothesis(reasoning: Reasoning) -> str:
    answer = reasoning.answer
    pairs = ", ".join("/".join(pair) for pair in answer.accepted) or "nothing"
    return f"Pred {answer.pred}, Con {answer.conflicts}, accepting {pairs}"


def _explained(reasoning: Reasoning, directive: Directive, wrong: list[Mismatch]) -> Iterator[Step]:
    for word, goal in wrong[:_EXPLAINED]:
        text = " ".join(filter(None, [f"{directive.place}: expected", word, str(goal)]))
        yield Step(text, steps=[Prover(reasoning).explain(goal)])
    if len(wrong) > _EXPLAINED:
        yield Step(f"{directive.place}: and {len(wrong) - _EXPLAINED:,} more")


def _others(atoms: Database, predicate: str, listed: Sequence[Goal]) -> list[Goal]:
    """The predicate's true atoms that fit none of those listed."""
    count = atoms[predicate].shape[1]
    covered = {atom for goal in listed for atom in goal.true_in(atoms, count)}
    return [atom for atom in _all(atoms, predicate) if atom not in covered]


def _all(atoms: Database, predicate: str) -> list[Goal]:
    anything = Goal(predicate.rpartition("/")[0], (None,) * relations.arity(predicate))
    return anything.true_in(atoms, atoms[predicate].shape[1])


def _goals(atoms: Database, directive: Directive) -> list[Goal]:
    """The atoms that a directive names. They are written as facts, with `_` for anything."""
    if directive.name in ("status", "pred", "conflicts"):
        return []
    text = directive.value
    if directive.name == "accepted":
        text = _pairs_as_facts(directive)
    goals = []
    for atom in _atoms_of(directive, text, atoms.program.constants):
        goals.append(Goal(atom.name, tuple(None if term == _ANY else term for term in atom.terms)))
        if any(_ANY in term for term in goals[-1].terms if term and term[0] != '"'):
            raise directive.refusal("_ can stand only for a whole argument")
        if directive.predicate not in ("", atom.predicate):
            raise directive.refusal(f"{goals[-1]} is not an atom of {directive.predicate}")
    if not goals and not _whole(directive):
        raise directive.refusal(f'{directive.name} takes atoms such as label("car",1).')
    try:
        for predicate in sorted({directive.predicate, *(goal.predicate for goal in goals)} - {""}):
            require_known(atoms, predicate)
    except InputError as error:
        raise directive.refusal(str(error)) from None
    return goals


def _atoms_of(directive: Directive, text: str, constants: str) -> Iterator[Goal]:
    """clingo works out ranges, pools and arithmetic. Its messages come at the directive's line."""
    if not text:
        return
    lead = "\n" * (directive.line - 1)
    (source, *_) = screen([Source(directive.source, f"{lead}{text.rstrip('.')}.")])
    for statement in parse(source, runs=False)[0]:
        if not (head := statement.shape.head) or statement.shape.body:
            raise directive.refusal(f"{statement.text} is not an atom")
        terms = (term.changed(lambda t: _ANY if t == "_" else t) for term in head.arguments)
        fact = statement.fill(f"{Atom(head.name, tuple(terms))}.")
        facts = Database(Program([Source(source.name, lead + constants + fact)]), {})
        if not (found := _all(facts, head.predicate)):
            raise directive.refusal(f"{statement.text} stands for no atom")
        yield from found


def _pairs_as_facts(directive: Directive) -> str:
    try:
        pairs = clingo.parse_term(f"f({directive.value})", lambda *_: None).arguments
        if all(pair.match("", 2) for pair in pairs):
            return " ".join(f"accept{pair}." for pair in pairs)
    except (RuntimeError, UnicodeError):
        pass
    raise directive.refusal('accepted takes pairs such as ("fog","car"), ("rain","bus")')
