"""A parsed program, and which of its predicates depend on which."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from abduce.program import driver, relations
from abduce.program.language.parsing import parse, statement_of
from abduce.program.language.source import Source, code_of, screen
from abduce.program.language.stages import Stage, stages_of
from abduce.program.language.syntax import Shape, Statement, Term, variables_of
from abduce.program.relations import Table

_NOT_RULES = ("const", "defined", "display")
_CONST = re.compile(r"#const\s+([\w']+)")
_SHORT_RANGE = 1000


class Program:
    """Rule files, parsed and checked once, to be run on any number of scenes."""

    def __init__(self, sources: Iterable[Source]) -> None:
        self.sources = screen(sources)
        self.statements: list[Statement] = []
        stated: defaultdict[str, list[Table]] = defaultdict(list)
        # A name that #const defines would look like a plain term in a fact.
        texts = (code_of(source.text) for source in self.sources if "#const" in source.text)
        names = {name for text in texts for name in _CONST.findall(text)}
        for source in self.sources:
            statements, runs = parse(source, names)
            self.statements += statements
            for run in runs:
                for predicate, table in run.items():
                    stated[predicate].append(table)

        definitions = [s for s in self.statements if s.shape.kind == "const"]
        self.constants = "".join(s.text for s in definitions)
        """The #const statements, to go with any rule that clingo is given."""
        definitions.sort(key=lambda statement: statement.shape.overrides)
        self.definitions = {statement.shape.name: statement for statement in definitions}
        """The #const statement that is in force for each word."""
        self.rules: list[Statement] = []
        """Every statement that takes part in solving, other than plain facts."""
        facts = []
        for statement in self.statements:
            shape = statement.shape
            if shape.head and not shape.body and all(map(self._is_flat, shape.head.arguments)):
                facts.append(statement.text)
            elif shape.kind not in _NOT_RULES:
                self.rules.append(statement)
        self._consistency = _consistency(self.statements)
        self.rules += self._consistency
        for predicate, table in relations.read(" ".join(facts)).items():
            stated[predicate].append(table)
        self.facts = {predicate: relations.union(parts) for predicate, parts in stated.items()}

        self.deriving: defaultdict[str, list[Statement]] = defaultdict(list)
        self._reads: defaultdict[str, set[str]] = defaultdict(set)
        for rule in self.rules:
            for predicate in rule.shape.derives:
                self.deriving[predicate].append(rule)
                self._reads[predicate] |= rule.shape.reads
        self._needs: dict[str, frozenset[str]] = {}
        self._stages: dict[str, list[Stage]] = {}
        self._check()

    def __reduce__(self) -> tuple[type, tuple[list[Source]]]:
        return type(self), (self.sources,)  # The codes of terms hold for one process only.

    def _is_flat(self, term: Term) -> bool:
        if term.kind == "word":
            return term[0].islower() and term not in self.definitions
        return term.is_constant

    def _check(self) -> None:
        """Have clingo check one rule of each shape, at its own line."""
        lines: dict[str, defaultdict[int, str]] = {}
        seen = set()
        for statement in self.statements:
            shape = statement.shape
            # Whether p(X*K) gives X a value depends on K.
            scales = any(term.operator == "*" for term in shape.operations)
            if shape not in seen or shape.kind == "const" or scales:
                seen.add(shape)
                lines.setdefault(statement.source, defaultdict(str))[statement.line] += (
                    statement.text
                )
        sketches = [
            Source(name, "\n".join(texts.get(line + 1, "") for line in range(max(texts))))
            for name, texts in lines.items()
        ]
        try:
            driver.check(sketches)
        except ValueError:
            driver.check(self.sources)  # The same complaint, with the user's own columns.
            raise

    @cached_property
    def read(self) -> frozenset[str]:
        """The predicates that some rule reads."""
        return frozenset().union(*{rule.shape.reads for rule in self.rules})

    @cached_property
    def declared(self) -> frozenset[str]:
        """The predicates that may be absent: #defined marks them, or only `-p` brings them in."""
        marked = frozenset(s.shape.name for s in self.statements if s.shape.kind == "defined")
        return marked.union(*(rule.shape.reads for rule in self._consistency))

    def needs(self, predicate: str) -> frozenset[str]:
        """The predicates that this one depends on; itself too only if it is recursive."""
        if predicate not in self._needs:
            found: set[str] = set()
            waiting = [predicate]
            while waiting:
                if (other := waiting.pop()) in self._needs:
                    found |= self._needs[other]
                    continue
                fresh = self._reads.get(other, set()) - found
                found |= fresh
                waiting += fresh
            self._needs[predicate] = frozenset(found)
        return self._needs[predicate]

    def closure(self, predicates: Iterable[str]) -> frozenset[str]:
        """The predicates and all that they depend on."""
        predicates = frozenset(predicates)
        return predicates.union(*map(self.needs, predicates))

    def depending_on(self, predicates: Iterable[str]) -> frozenset[str]:
        """The predicates and all that depend on them."""
        found, waiting = set(predicates), list(self._reads.items())
        while fresh := {predicate for predicate, reads in waiting if reads & found} - found:
            found |= fresh
        return frozenset(found)

    def depth(self, predicate: str) -> int:
        """The length of the longest chain of rules behind it, with a cycle as one step."""
        return self._depths.get(predicate, 0)

    @cached_property
    def _depths(self) -> dict[str, int]:
        depths: dict[str, int] = {}
        for predicate in sorted(self._reads, key=lambda p: len(self.closure([p]))):
            depths[predicate] = 1 + max(
                (depths.get(p, 0) for p in self._reads[predicate]), default=0
            )
        return depths

    def cycle(self, predicate: str) -> frozenset[str]:
        """The predicates that are recursive together with this one."""
        needs = self.needs(predicate)
        if predicate not in needs:
            return frozenset()
        return frozenset(other for other in needs if predicate in self.needs(other))

    @cached_property
    def searching(self) -> list[Statement]:
        """What takes a solver: choices, constraints, objectives and loops through negation."""
        return [
            rule
            for rule in self.rules
            if not (head := rule.shape.head)
            or any(head.predicate in self.needs(whole) for whole in rule.shape.reads_whole)
        ]

    @cached_property
    def guessed(self) -> frozenset[str]:
        """The predicates that can differ from one answer set to another."""
        chosen = frozenset().union(*(rule.shape.derives for rule in self.searching))
        return self.depending_on(chosen)

    def stages(self, predicate: str) -> list[Stage]:
        """The predicate's rules that are not recursive, with rules of one shape joined."""
        if predicate not in self._stages:
            cycle = self.cycle(predicate)
            rules = [r for r in self.deriving.get(predicate, ()) if not r.shape.reads & cycle]
            self._stages[predicate] = stages_of(rules, self.constants)
        return self._stages[predicate]

    @cached_property
    def endless(self) -> frozenset[Statement]:
        """The rules that make up terms from a wide range, or from what they derived themselves."""
        shapes = {s for s in {rule.shape for rule in self.rules} if self._makes_up_terms(s)}
        return frozenset(r for r in self.rules if r.shape in shapes or _has_wide_range(r))

    def _makes_up_terms(self, shape: Shape) -> bool:
        heads, read = (
            [term for atom in atoms for term in atom.arguments]
            for atoms in (shape.heads, shape.atoms)
        )
        made_up = set(variables_of(heads)).difference(variables_of(read))
        if any(shape.reads & self.cycle(predicate) for predicate in shape.derives):
            return bool(made_up) or any(term.parts and term.variables for term in heads + read)
        # `0 < X < 1000000000` is a range too.
        return bool(made_up.difference(*(literal.equated for literal in shape.literals)))


def _has_wide_range(rule: Statement) -> bool:
    ranges = [term for term in rule.shape.operations if term.operator == ".."]
    ends = (rule.fill(end).removeprefix("-") for term in ranges for end in term.parts)
    return len(ranges) > 2 or not all(end.isdigit() and int(end) < _SHORT_RANGE for end in ends)


def _consistency(statements: Iterable[Statement]) -> list[Statement]:
    """The constraints that clingo adds by itself: no atom holds along with its `-` form."""
    found: dict[str, Statement] = {}
    for statement in statements:
        for atom in statement.shape.heads:
            if atom.name[0] == "-" and atom.predicate not in found:
                names = [Term.variable(f"X{n + 1}") for n in range(len(atom.arguments))]
                positive = Term.function(atom.name[1:], names)
                found[atom.predicate] = statement_of(f":- {positive}, -{positive}.", statement)
    return list(found.values())
