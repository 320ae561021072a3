"""Statements and their parts, and what each reads and derives.

Learned rules and facts differ mostly in their strings and numbers. So those are set aside as `$0`,
`$1`, ... and statements that are otherwise equal share one `Shape`. Each part also has its text,
which is for writing new rules and messages: `Statement.fill` puts the constants back.
"""

import re
import typing
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

TermKind = typing.Literal["variable", "anonymous", "constant", "word", "function", "operation"]
"""`X`, `_`, a string or number, `car` or `#inf`, `f(X)` or a tuple, and arithmetic or a range."""

StatementKind = typing.Literal[
    "rule", "constraint", "choice", "objective", "directive", "const", "defined", "display"
]
"""A choice is any other head than one atom. A directive is #external, #heuristic or #edge."""


class Term(str):
    """A term's text, which also knows its structure."""

    kind: TermKind
    operator: str
    """A function's name, which is empty for a tuple, or a sign such as `+`, `..` or `|`."""
    parts: tuple["Term", ...]
    variables: tuple[str, ...]

    @classmethod
    def _of(cls, text: str, kind: TermKind, operator: str, parts: Sequence["Term"]) -> "Term":
        term = cls(text)
        term.kind, term.operator, term.parts = kind, operator, tuple(parts)
        term.variables = (text,) if kind == "variable" else variables_of(parts)
        return term

    @classmethod
    def variable(cls, name: str) -> "Term":
        return cls._of(name, "anonymous" if name == "_" else "variable", "", ())

    @classmethod
    def constant(cls, number: int) -> "Term":
        """What stands for the statement's constant with this number."""
        return cls._of(f"${number}", "constant", "", ())

    @classmethod
    def function(cls, name: str, parts: Sequence["Term"] = ()) -> "Term":
        if name and not parts:
            return cls._of(name, "word", "", ())
        comma = "," * (not name and len(parts) == 1)
        return cls._of(f"{name}({','.join(parts)}{comma})", "function", name, parts)

    @classmethod
    def operation(cls, sign: str, parts: Sequence["Term"]) -> "Term":
        if len(parts) == 2:
            return cls._of(f"({sign.join(parts)})", "operation", sign, parts)
        return cls._of(f"{sign}{parts[0]}{sign * (sign == '|')}", "operation", sign, parts)

    @property
    def is_variable(self) -> bool:
        return self.kind == "variable"

    @property
    def is_constant(self) -> bool:
        return self.kind == "constant"

    @property
    def is_tuple(self) -> bool:
        return self.kind == "function" and not self.operator

    def walk(self) -> Iterator["Term"]:
        yield self
        for part in self.parts:
            yield from part.walk()

    def changed(self, change: Callable[["Term"], "Term"]) -> "Term":
        """With each term in it that has no parts put through the function."""
        if not self.parts:
            return change(self)
        make = self.function if self.kind == "function" else self.operation
        return make(self.operator, [part.changed(change) for part in self.parts])


def variables_of(parts: Iterable["Term | Literal"]) -> tuple[str, ...]:
    """Each once, in the order in which they are written, and without `_`."""
    return tuple({name: None for part in parts for name in part.variables})


@dataclass(frozen=True)
class Atom:
    name: str
    """With a minus in front if it is classically negated: that is a predicate of its own."""
    arguments: tuple[Term, ...]

    def __str__(self) -> str:
        return f"{self.name}({','.join(self.arguments)})" if self.arguments else self.name

    @cached_property
    def predicate(self) -> str:
        return f"{self.name}/{len(self.arguments)}"

    @cached_property
    def variables(self) -> tuple[tuple[int, str], ...]:
        """By place, the arguments other than constants and `_`."""
        places = enumerate(self.arguments)
        return tuple((n, str(a)) for n, a in places if a.kind not in ("constant", "anonymous"))

    @cached_property
    def constants(self) -> tuple[tuple[int, int], ...]:
        """The place of each argument that is a constant, and that constant's number."""
        return tuple((n, int(a[1:])) for n, a in enumerate(self.arguments) if a.is_constant)

    @cached_property
    def key(self) -> frozenset[str]:
        """The arguments that tell its facts apart."""
        return frozenset(a for a in self.arguments if not a.is_constant)


class Guard(typing.NamedTuple):
    """`term relation` before an aggregate, or `relation term` after it."""

    term: Term
    relation: str


@dataclass(frozen=True)
class Aggregate:
    function: str
    """Such as `#sum`. It is empty for bare braces, which count atoms."""
    left: Guard | None
    """clingo moves a lone guard to this side."""
    right: Guard | None
    tuples: tuple[tuple[Term, ...], ...]
    """What each element counts. In bare braces, these are the terms of its literal."""
    inside: str
    """The text of its elements."""

    @property
    def guards(self) -> tuple[Guard, ...]:
        return tuple(guard for guard in (self.left, self.right) if guard)

    @property
    def bare(self) -> str:
        """Its text without the guards."""
        return f"{self.function} {_braced(self.inside)}".lstrip()

    def around(self, inside: str) -> str:
        """Its text, with this in place of the elements."""
        before = f"{self.left.term} {self.left.relation} " if self.left else ""
        after = f" {self.right.relation} {self.right.term}" if self.right else ""
        return before + f"{self.function} {_braced(inside)}".lstrip() + after


def _braced(inside: str) -> str:
    return f"{{ {inside} }}" if inside else "{ }"


@dataclass(frozen=True)
class Literal:
    """An atom, a chain of comparisons, an aggregate or a conditional literal."""

    text: str
    atom: Atom | None = None
    binds: bool = False
    """Whether the atom must be true, and so gives its variables their values."""
    compared: tuple[tuple[Term, str, Term], ...] = ()
    """(term, relation, term)"""
    elements: tuple[tuple["Literal", ...], ...] = ()
    """The conditions inside, each a scope for local variables."""
    aggregate: Aggregate | None = None
    negations: int = 0
    """How often `not` stands before it."""

    @classmethod
    def comparison(cls, left: Term, relation: str, right: Term) -> "Literal":
        return cls(f"{left} {relation} {right}", compared=((left, relation, right),))

    def walk(self) -> Iterator["Literal"]:
        yield self
        for element in self.elements:
            yield from element

    @property
    def outer_terms(self) -> tuple[Term, ...]:
        """Its terms outside the elements. Their variables are those of the scope around it."""
        if self.aggregate:
            return tuple(guard.term for guard in self.aggregate.guards)
        if self.atom:
            return self.atom.arguments
        return tuple(term for left, _, right in self.compared for term in (left, right))

    @property
    def all_terms(self) -> tuple[Term, ...]:
        tuples = self.aggregate.tuples if self.aggregate else ()
        return tuple(t for terms in (*(x.outer_terms for x in self.walk()), *tuples) for t in terms)

    @property
    def variables(self) -> tuple[str, ...]:
        return variables_of(self.all_terms)

    @property
    def equated(self) -> tuple[Term, ...]:
        """The terms that it sets equal to another, or to its aggregate's value."""
        if self.negations:
            return ()
        if self.aggregate:
            return tuple(term for term, relation in self.aggregate.guards if relation == "=")
        return tuple(t for a, relation, b in self.compared if relation == "=" for t in (a, b))


@dataclass(frozen=True, eq=False)
class Shape:
    """A statement without its strings and numbers."""

    text: str
    kind: StatementKind
    head: Atom | None = None
    """The head of a plain rule or fact."""
    body: tuple[Literal, ...] = ()
    """The conditions in a choice's head come last, as the elements of a literal with no text."""
    chosen: tuple[Atom, ...] = ()
    """The atoms that a choice or disjunction may make true."""
    terms: tuple[Term, ...] = ()
    """Any others: an objective's weight, priority and tuple, a choice's bounds, a #const's value"""
    name: str = ""
    """The word that #const defines, or the predicate that #defined declares."""
    overrides: bool = False
    """Whether a #const takes the place of another for the same word."""

    @property
    def is_constraint(self) -> bool:
        return self.kind == "constraint"

    @cached_property
    def literals(self) -> tuple[Literal, ...]:
        """Those of the body, and those inside them."""
        return tuple(inner for literal in self.body for inner in literal.walk())

    @cached_property
    def atoms(self) -> tuple[Atom, ...]:
        """Every atom that it reads."""
        return tuple(literal.atom for literal in self.literals if literal.atom)

    def terms_without(self, left_out: Literal | None = None) -> list[Term]:
        """Every term that is not part of another, or of this literal of the body."""
        body = (term for x in self.body if x is not left_out for term in x.all_terms)
        return [*(term for atom in self.heads for term in atom.arguments), *body, *self.terms]

    @cached_property
    def operations(self) -> tuple[Term, ...]:
        """Its arithmetic and its ranges, at any depth."""
        compound = (term for term in self.terms_without() if term.parts)
        return tuple(x for term in compound for x in term.walk() if x.kind == "operation")

    @cached_property
    def computes(self) -> bool:
        """Whether it can make a larger number than any that it reads."""
        sums = (x.aggregate.function.startswith("#sum") for x in self.body if x.aggregate)
        signs = (term.operator for term in self.operations if len(term.parts) == 2)
        return any(sums) or not {"+", "-", "*", "**"}.isdisjoint(signs)

    @cached_property
    def required(self) -> tuple[Atom, ...]:
        """The atoms that must be true for it to fire."""
        return tuple(literal.atom for literal in self.body if literal.binds and literal.atom)

    @cached_property
    def heads(self) -> tuple[Atom, ...]:
        return (self.head,) if self.head else self.chosen

    @cached_property
    def reads(self) -> frozenset[str]:
        return frozenset(atom.predicate for atom in self.atoms)

    @cached_property
    def derives(self) -> frozenset[str]:
        return frozenset(atom.predicate for atom in self.heads)

    @cached_property
    def reads_whole(self) -> frozenset[str]:
        """The predicates that it negates or aggregates, which must be complete before it fires."""
        return frozenset(
            inner.atom.predicate
            for literal in self.body
            if not literal.binds
            for inner in literal.walk()
            if inner.atom
        )


_SLOT = re.compile(r"\$(\d+)")
_SLOT_OR_WORD = re.compile(r"\$(\d+)|[\w']+")


@dataclass(frozen=True, eq=False)
class Statement:
    source: str
    line: int
    shape: Shape
    constants: tuple[str, ...]

    @property
    def place(self) -> str:
        return f"{self.source}:{self.line}"

    @property
    def text(self) -> str:
        return self.fill(self.shape.text)

    def fill(self, part: str, values: Mapping[str, str] | None = None) -> str:
        """A part of the shape, with this statement's constants.

        `values` gives other text for some of its variables or constants.
        """
        if not values:
            return _SLOT.sub(lambda slot: self.constants[int(slot[1])], part)
        return _SLOT_OR_WORD.sub(
            lambda m: values.get(m[0]) or (self.constants[int(m[1])] if m[1] else m[0]), part
        )

    def __str__(self) -> str:
        return f"{self.place}: {self.text.removeprefix('#false ')}"

    @cached_property
    def meaning(self) -> str:
        """Equal for two statements that differ only in layout and the names of variables."""
        names = variables_of(self.shape.terms_without())
        return self.fill(self.shape.text, {name: f"V{n}" for n, name in enumerate(names)})
