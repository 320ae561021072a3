"""A parsed program, and which of its predicates depend on which."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from abduce.program import driver, relations
from abduce.program.language.source import Source, screen
from abduce.program.language.stages import Stage, stages_of
from abduce.program.language.syntax import VARIABLE, Statement, parse
from abduce.program.relations import Table

_NOT_RULES = ("#show", "#const", "#defined", "#project")
_FLAT = re.compile(r"\$\d+|[a-z][\w']*")
_CONST = re.compile(r"#const\s+([\w']+)")
_SHORT_RANGE = re.compile(r"\(-?\d{1,3}\.\.\d{1,3}\)")


class Program:
    """Rule files, parsed and checked once, to be run on any number of scenes."""

    def __init__(self, sources: Iterable[Source]) -> None:
        self.sources = screen(sources)
        self.statements: list[Statement] = []
        stated: defaultdict[str, list[Table]] = defaultdict(list)
        # A name that #const defines would look like a plain term in a fact.
        names = [name for source in self.sources for name in _CONST.findall(source.text)]
        for source in self.sources:
            statements, runs = parse(source, names)
            self.statements += statements
            for run in runs:
                for predicate, table in run.items():
                    stated[predicate].append(table)

        self.constants = "".join(s.text for s in self.statements if s.shape.text[:6] == "#const")
        self.rules: list[Statement] = []
        """Every statement that takes part in solving, other than plain facts."""
        facts = []
        for statement in self.statements:
            shape = statement.shape
            terms = shape.head.arguments if shape.head and not shape.body else ("_",)
            if all(_FLAT.fullmatch(term) and term not in names for term in terms):
                facts.append(statement.text)
            elif not shape.text.startswith(_NOT_RULES):
                self.rules.append(statement)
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

    def _check(self) -> None:
        """Have clingo check one rule of each shape, at its own line."""
        lines: dict[str, defaultdict[int, str]] = {}
        seen = set()
        for statement in self.statements:
            shape = statement.shape
            if shape not in seen or shape.text.startswith("#const") or "*" in shape.text:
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
        """The predicates that #defined marks as optional."""
        texts = (s.text for s in self.statements if s.shape.text.startswith("#defined"))
        return frozenset(text.removeprefix("#defined ").rstrip(".") for text in texts)

    def needs(self, predicate: str) -> frozenset[str]:
        """The predicates that this one depends on; itself too only if it is recursive."""
        if predicate not in self._needs:
            found: set[str] = set()
            waiting = [predicate]
            while waiting:
                fresh = self._reads.get(waiting.pop(), set()) - found
                found |= fresh
                waiting += fresh
            self._needs[predicate] = frozenset(found)
        return self._needs[predicate]

    def closure(self, predicates: Iterable[str]) -> frozenset[str]:
        """The predicates and all that they depend on."""
        predicates = frozenset(predicates)
        return predicates.union(*map(self.needs, predicates))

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
        return chosen.union(p for p in list(self.deriving) if self.needs(p) & chosen)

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
        suspect = {r.shape: r for r in self.rules}
        shapes = {s for s, rule in suspect.items() if ".." in s.text or self._may_not_end(rule)}
        return frozenset(r for r in self.rules if r.shape in shapes and self._may_not_end(r))

    def _may_not_end(self, rule: Statement) -> bool:
        shape = rule.shape
        if ".." in shape.text and ".." in _SHORT_RANGE.sub("", rule.text, count=2):
            return True
        made_up = {v for a in shape.heads for v in VARIABLE.findall(",".join(a.arguments))}
        made_up -= {v for a in shape.atoms for v in VARIABLE.findall(",".join(a.arguments))}
        if any(shape.reads & self.cycle(predicate) for predicate in shape.derives):
            terms = [a for atom in (*shape.heads, *shape.atoms) for a in atom.arguments]
            return bool(made_up) or any("(" in a and VARIABLE.search(a) for a in terms)
        # `0 < X < 1000000000` is a range too.
        return any(not re.search(rf"\b{name} = | = {name}\b", shape.text) for name in made_up)
