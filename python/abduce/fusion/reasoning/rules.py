"""A fusion program, and the part of it that makes up the abduction task."""

from collections.abc import Collection, Iterable
from functools import cache, cached_property

from abduce.engines.problem import Encoding
from abduce.fusion.reasoning.shipped import (
    encodings,
    is_shipped,
    label_encoding,
    meanings,
    missing_from,
    shipped_decision,
    stock_domain,
)
from abduce.program.language import lint
from abduce.program.language.analysis import Program
from abduce.program.language.source import Source
from abduce.program.language.syntax import Literal, Statement
from abduce.support.errors import InputError

_CANDIDATES = frozenset({"pair/2", "pair_rank/3"})
LABEL_CHOICES = frozenset({"given_up/2", "raised/2"})
RESULTS = ("label/2", "label_score/3", "speaks/3", "corrected/4")


class Rules(Program):
    """The given sources, Π_helper and Π_dom among them, with the search encodings."""

    def __init__(self, sources: Iterable[Source]) -> None:
        sources = list(sources)
        super().__init__([*sources, *missing_from(sources, encodings())])
        if self.constrains_labels and (more := self._for_labels()):
            sources = [*self.sources, *more]
            vars(self).clear()
            super().__init__(sources)
        lint.refuse_quoted_numbers(self)
        self.warned = False
        if self.decides:
            self._refuse_loops()
        for rule in self.rules:
            if "budget/2" in rule.shape.reads and rule not in self.abduction:
                raise InputError(f"{rule.place}: only the rules of the search can read budget/2")

    def _for_labels(self) -> list[Source]:
        more = [] if "given_up/2" in self.deriving else [label_encoding()]
        if "may_raise/0" not in self.facts and self._can_want_a_label():
            more.append(Source("may_raise.lp", "% Some rule can ask for a label.\nmay_raise.\n"))
        return more

    def _can_want_a_label(self) -> bool:
        """Whether adding a label could ever help to meet the user's rules."""
        results = self.depending_on({"in_running/2"})
        read = self.closure(p for rule in self.about_labels for p in rule.shape.reads)
        return any(
            _rewards(rule) or not all(_only_more(x, results) for x in rule.shape.body)
            for rule in self.rules
            if (rule in self.about_labels or rule.shape.derives & read)
            and rule.shape.reads & results
            and rule.meaning not in shipped_decision()
        )

    def _refuse_loops(self) -> None:
        """Each step is settled before the next, so none may wait for a later one."""
        scores = self.closure({"label_total/3"})
        for earlier, later, advice in (
            (self._before_scores, self._of_scores, "use dropped/2, or a constraint over label/2"),
            (scores, self.depending_on({"label_total/3"}), "read label_vote/3 in its place"),
        ):
            if earlier.isdisjoint(later - {"label_total/3"}):
                continue
            for rule in self.rules:
                own = rule.shape.derives & earlier and rule.shape.reads & later
                if own and not is_shipped(rule):
                    raise InputError(
                        f"{rule.place}: {min(rule.shape.derives)} is settled before "
                        f"{min(rule.shape.reads & later)} is known: {advice}"
                    )
        if self.constrains_labels:
            for rule in self.abduction:
                if rule.shape.kind == "choice" and rule.shape.derives - {"accept_at/3"} & scores:
                    raise InputError(
                        f"{rule.place}: this choice changes scores, so it is made before the "
                        f"labels, where {self._own_about_labels[0].place} cannot weigh it: to "
                        "choose among labels, derive dropped(Class, Object) from it"
                    )

    @cached_property
    def checks(self) -> list[Statement]:
        """The constraints that hold or fail whatever the hypothesis is."""
        constraints = (rule for rule in self.searching if rule.shape.is_constraint)
        return [rule for rule in constraints if not rule.shape.reads & self.guessed]

    @cached_property
    def decides(self) -> bool:
        """Whether it has the decision rules. A task for `solve` need not."""
        return "in_running/2" in self.deriving

    @cached_property
    def _of_scores(self) -> frozenset[str]:
        return self.depending_on({"backs/4"})

    @cached_property
    def _before_scores(self) -> frozenset[str]:
        return self.closure({"backs/4", "conflict/4", "must_cover/1"}) - {"backs/4"}

    @cached_property
    def about_labels(self) -> list[Statement]:
        """The choices, constraints and objectives that are settled among labels."""
        checks = set(self.checks)
        rules = [rule for rule in self.searching if rule not in checks] * self.decides
        involved = {
            rule: self.closure(rule.shape.reads | rule.shape.derives) & self.guessed
            for rule in rules
            if not (rule.shape.reads | rule.shape.derives) & self._of_scores
        }
        early = self.closure({"label_total/3", "accept_at/3", "conflict/4"}) & self.guessed
        early -= self._of_scores
        read = (p for rule in rules if rule not in involved for p in rule.shape.reads)
        late = self.closure(["label/2", *read])
        late = self.depending_on(p for r in involved for p in r.shape.derives & late - early)
        return [
            rule
            for rule in rules
            if rule not in involved or (involved[rule] & late and not rule.shape.derives & early)
        ]

    @cached_property
    def _own_about_labels(self) -> list[Statement]:
        """Those that are not the encoding's. A loop of the user's may make a shipped rule one."""
        encoded = meanings([label_encoding()]) if self.about_labels else ()
        return [rule for rule in self.about_labels if rule.meaning not in encoded]

    @cached_property
    def constrains_labels(self) -> bool:
        return bool(self._own_about_labels)

    @cached_property
    def open_among_labels(self) -> frozenset[str]:
        """The predicates that can differ from one choice of labels to another."""
        return self.depending_on(p for rule in self.about_labels for p in rule.shape.derives)

    @cached_property
    def hypothesising(self) -> list[Statement]:
        """The choices, constraints and objectives that are settled with the hypothesis."""
        others = {*self.checks, *self.about_labels}
        return [rule for rule in self.searching if rule not in others]

    @cached_property
    def chosen(self) -> frozenset[str]:
        """The predicates that abduction settles. The other guessed ones are the decision."""
        involved = (p for r in self.hypothesising for p in r.shape.reads | r.shape.derives)
        return self.closure(involved) & self.guessed

    @cached_property
    def abduction(self) -> list[Statement]:
        searching = set(self.hypothesising)
        return [r for r in self.rules if r in searching or r.shape.derives & self.chosen]

    @cached_property
    def departure(self) -> str | None:
        """The first way in which the task differs from the one that all three engines solve."""
        own, stock = self._task, _stock()._task
        if extra := [rule for meaning, rule in own.items() if meaning not in stock]:
            return f"the rule at {extra[0]}"
        if missing := [rule for meaning, rule in stock.items() if meaning not in own]:
            return f"a program without the rule {missing[0].text}"
        for word, definition in _stock().definitions.items():
            if (mine := self.definitions.get(word)) is None:
                return f"a program without {definition.text}"
            if mine.fill(mine.shape.terms[0]) != definition.fill(definition.shape.terms[0]):
                return f"the constant at {mine}"
        if stated := sorted(self.facts.keys() & (self.chosen | _CANDIDATES)):
            return f"the facts of {stated[0]}"
        return None

    @cached_property
    def encoding(self) -> Encoding:
        """How far the search is still the shipped one."""
        if {source.text for source in encodings()} <= {source.text for source in self.sources}:
            return "shipped"
        aims = (r for r in _stock().rules if r.shape.kind == "objective")
        kept = all(r.meaning in self._task for r in aims if "assign/2" in r.shape.reads)
        return "edited" if kept else "other objective"

    @cached_property
    def _task(self) -> dict[object, Statement]:
        candidates = [rule for rule in self.rules if rule.shape.derives & _CANDIDATES]
        return {rule.meaning: rule for rule in (*self.abduction, *candidates)}


def _rewards(rule: Statement) -> bool:
    """Whether it is an objective that may have a negative weight."""
    return rule.shape.kind == "objective" and not rule.fill(rule.shape.terms[0]).isdigit()


def _only_more(literal: Literal, predicates: Collection[str]) -> bool:
    """Whether more atoms of the predicates can only make the literal true, never false."""
    read = [x for x in literal.walk() if x.atom and x.atom.predicate in predicates]
    if not read or literal.binds:
        return True
    count = literal.aggregate
    at_least = count and count.left and count.left.relation in ("<", "<=") and not count.right
    counts = count and count.function in ("", "#count")
    return bool(at_least and counts and not any(x.negations for x in (literal, *read)))


@cache
def _stock() -> Rules:
    return Rules(stock_domain())
