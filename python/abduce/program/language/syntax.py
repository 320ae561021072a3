"""Statements, and what each reads and derives.

clingo parses the files and prints each statement in one canonical layout, which is taken apart
here: walking its syntax trees from Python is some fifty times slower. Learned rules differ mostly
in their constants, so those are set aside as `$0`, `$1`, ... and each `Shape` is analysed once.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from clingo import ast

from abduce.program.driver import placed
from abduce.program.language.source import STRING, Source
from abduce.program.relations import FLAT_TERM, Table, read
from abduce.support.errors import InputError

VARIABLE = re.compile(r"(?<![\w'#])_*[A-Z][\w']*")
CONSTANT = re.compile(r"\$(\d+)")
MAX_NESTING = 100


@dataclass(frozen=True)
class Atom:
    name: str
    arguments: tuple[str, ...]

    @cached_property
    def predicate(self) -> str:
        return f"{self.name}/{len(self.arguments)}"

    @cached_property
    def variables(self) -> tuple[tuple[int, str], ...]:
        """By place, the arguments other than constants and `_`."""
        return tuple((n, a) for n, a in enumerate(self.arguments) if a != "_" and a[0] != "$")

    @cached_property
    def constants(self) -> tuple[tuple[int, int], ...]:
        """The place of each argument that is a constant, and that constant's number."""
        return tuple((n, int(a[1:])) for n, a in enumerate(self.arguments) if a[0] == "$")

    @cached_property
    def key(self) -> frozenset[str]:
        """The arguments that tell its facts apart."""
        return frozenset(a for a in self.arguments if a[0] != "$")

    @property
    def is_plain(self) -> bool:
        names = [a for a in self.arguments if a != "_" and not CONSTANT.fullmatch(a)]
        return len(set(names)) == len(names) and all(map(VARIABLE.fullmatch, names))


@dataclass(frozen=True)
class Literal:
    """An atom, a chain of comparisons, an aggregate or a conditional literal."""

    text: str
    atom: Atom | None = None
    binds: bool = False
    """Whether the atom must be true, and so gives its variables their values."""
    compared: tuple[tuple[str, str, str], ...] = ()
    """(term, relation, term)"""
    elements: tuple[tuple["Literal", ...], ...] = ()
    """The conditions inside, each a scope for local variables."""
    terms: tuple[str, ...] = ()
    """An aggregate's guards and tuples."""

    def walk(self) -> Iterator["Literal"]:
        yield self
        for element in self.elements:
            yield from element


@dataclass(frozen=True, eq=False)
class Shape:
    """A statement without its strings and numbers."""

    text: str
    head: Atom | None
    """The head of a plain rule or fact."""
    body: tuple[Literal, ...]
    chosen: tuple[Atom, ...] = ()
    """The atoms that a choice or disjunction may make true."""

    @property
    def is_constraint(self) -> bool:
        return self.text.startswith("#false")

    @cached_property
    def atoms(self) -> tuple[Atom, ...]:
        """Every atom that it reads."""
        return tuple(inner.atom for literal in self.body for inner in literal.walk() if inner.atom)

    @cached_property
    def computes(self) -> bool:
        return bool(re.search(r"#sum|[\w)|][-+*]", self.text))

    @cached_property
    def required(self) -> tuple[Atom, ...]:
        """The atoms that must be true for it to fire."""
        return tuple(literal.atom for literal in self.body if literal.binds and literal.atom)

    @cached_property
    def plain_atoms(self) -> tuple[tuple[int, Atom], ...]:
        """By place in the body, the required atoms of only constants and different variables."""
        positive = ((n, x.atom) for n, x in enumerate(self.body) if x.binds and x.atom)
        return tuple((number, atom) for number, atom in positive if atom.is_plain)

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

    def fill(self, part: str) -> str:
        """A part of the shape, with this statement's constants."""
        return CONSTANT.sub(lambda match: self.constants[int(match[1])], part)

    def __str__(self) -> str:
        return f"{self.place}: {self.text.removeprefix('#false ')}"

    @cached_property
    def meaning(self) -> tuple[str, tuple[str, ...]]:
        """Equal for two statements that differ only in layout and the names of variables."""
        names: dict[str, str] = {}
        text = VARIABLE.sub(lambda m: names.setdefault(m[0], f"V{len(names)}"), self.shape.text)
        return text, self.constants


_FLAT_FACT = rf"(?!not\b)[a-z][\w']*\((?:{FLAT_TERM})(?:, ?(?:{FLAT_TERM}))*+\)\.(?!\.)"
# The first of a run may be the end of a longer statement; those after it cannot.
_RUN_OF_FACTS = re.compile(rf"^({_FLAT_FACT})((?:{_FLAT_FACT}|%.*|[ \n]++){{16,}}+)", re.MULTILINE)
_VALUE = re.compile(rf"{STRING}|(?:(?<=[(,])-|(?<=[<>=] )-)?(?<![\w'])\d+")


def parse(
    source: Source, defined: Sequence[str] = ()
) -> tuple[list[Statement], list[dict[str, Table]]]:
    """A screened source's statements. Long runs of plain facts come back as tables instead.

    `defined` lists the names that #const gives a value.
    """
    tables = []

    def lift(run: re.Match[str]) -> str:
        if any(name in run[2] for name in defined):
            return run[0]
        tables.append(read(run[2]))
        return run[1] + "\n" * run[2].count("\n")

    text = source.text
    if "%*" not in text:
        text = _RUN_OF_FACTS.sub(lift, text)
    nodes: list[ast.AST] = []
    messages: list[str] = []
    try:
        ast.parse_string(text, nodes.append, logger=lambda _code, note: messages.append(note))
    except RuntimeError as error:
        raise InputError(placed("".join(messages) or str(error), [source])) from None
    statements = []
    for node in nodes:
        if (printed := str(node)).startswith("%") or printed == "#program base.":
            continue
        line = node.location.begin.line
        for plain in map(str, node.unpool()) if re.search(r";\S", printed) else [printed]:
            try:
                statements.append(Statement(source.name, line, *_set_constants_aside(plain)))
            except InputError as error:
                raise InputError(f"{source.name}:{line}: {error}") from None
    return statements, tables


def statement_of(text: str, place: Statement) -> Statement:
    """A statement that is already in the canonical layout, at another one's place."""
    return Statement(place.source, place.line, *_set_constants_aside(text))


def _set_constants_aside(text: str) -> tuple[Shape, tuple[str, ...]]:
    constants: list[str] = []

    def hold(match: re.Match[str]) -> str:
        if match[0][0] == '"' and match[0] in constants:
            return f"${constants.index(match[0])}"
        constants.append("0" if match[0] == "-0" else match[0])
        return f"${len(constants) - 1}"

    return shape_of(_VALUE.sub(hold, text)), tuple(constants)


@lru_cache(maxsize=4096)
def shape_of(text: str) -> Shape:
    if text.startswith(("#program", "#theory")) or re.search(r"(^|[ ;])&[a-z_]", text):
        raise InputError("only clingo's base program is supported, without theory atoms")
    if re.search(r"(?<![\d)\w])@[a-z_]", text):
        raise InputError("@ calls a function from a script, and a rule file must not run code")
    if text.startswith(("#show", "#const", "#defined", "#project")):
        return Shape(text, None, ())
    bare = re.sub(r"\.( \[.*\])?$", "", text)
    if text.startswith(":~"):
        return Shape(text, None, _body(bare[3:]))
    if text.startswith(("#external", "#heuristic", "#edge")):
        subject, _, condition = bare.partition(" ")[2].partition(" : ")
        atom = _atom(subject) if text.startswith("#external") else None
        return Shape(text, None, _body(condition), (atom,) if atom else ())
    head, _, rest = bare.partition(" :- ")
    body = _body(rest)
    if (atom := _atom(head)) and not head.startswith("-"):
        return Shape(text, atom, body)
    # A choice, a disjunction or a constraint: its conditions are read like a body.
    chosen, conditions = [], []
    inside = head[head.index("{") + 1 : head.rindex("}")].strip() if "{" in head else head
    for element in split(inside, "; "):
        subject, *rests = element.split(": ")[bool(re.search(r"#\w+\+? \{", head)) :]
        literal = literal_of(subject)
        if literal.atom and literal.binds:
            chosen.append(literal.atom)
            if subject.startswith("-"):  # clingo forbids -p together with p.
                conditions.append(literal_of(f"not {subject[1:]}"))
        else:
            conditions.append(literal)
        conditions += map(literal_of, split("".join(rests), ", "))
    inner = (Literal("", elements=(tuple(conditions),)),)
    return Shape(text, None, body + inner, tuple(chosen))


def _body(text: str) -> tuple[Literal, ...]:
    return tuple(map(literal_of, split(text, "; ")))


_RELATION = re.compile(r" (<=|>=|!=|<|>|=) ")


def literal_of(text: str, may_bind: bool = True) -> Literal:
    if "{" in text:
        return _aggregate(text)
    if ": " in text:
        return Literal(text, elements=(_conditional(text),))
    bare = text.removeprefix("not ").removeprefix("not ")
    if len(parts := _RELATION.split(bare)) > 1:
        chain = tuple(zip(parts[:-1:2], parts[1::2], parts[2::2], strict=True))
        return Literal(text, compared=chain)
    atom = _atom(bare)
    return Literal(text, atom, binds=may_bind and bool(atom) and bare == text)


def _conditional(text: str) -> tuple[Literal, ...]:
    subject, _, condition = text.partition(": ")
    return literal_of(subject, may_bind=False), *map(literal_of, split(condition, ", "))


def _aggregate(text: str) -> Literal:
    start, end = text.index("{"), text.rindex("}")
    terms, elements = [text[:start], text[end + 1 :]], []
    for element in split(text[start + 1 : end].strip(), "; "):
        counted, _, condition = element.partition(": ")
        terms.append(counted)
        if re.search(r"#\w+\+? $", terms[0]):
            elements.append(tuple(map(literal_of, split(condition, ", "))))
        else:  # This kind counts the atoms themselves.
            elements.append(_conditional(element))
    return Literal(text, elements=tuple(elements), terms=tuple(terms))


def _atom(text: str) -> Atom | None:
    match = re.fullmatch(r"(-?_*[a-z][\w']*)(?:\((\S*)\))?", text)
    return match and Atom(match[1], tuple(split(match[2] or "", ",")))


@lru_cache(maxsize=4096)
def split(text: str, separator: str) -> Sequence[str]:
    """Split outside brackets."""
    parts, depth, start = [], 0, 0
    for mark in re.finditer(rf"[(){{}}]|{re.escape(separator)}", text):
        if mark[0] != separator:
            depth += 1 if mark[0] in "({" else -1
            if depth > MAX_NESTING:
                raise InputError(f"terms nest more than {MAX_NESTING} deep")
        elif not depth:
            parts.append(text[start : mark.start()])
            start = mark.end()
    return (*parts, text[start:]) if text else ()
