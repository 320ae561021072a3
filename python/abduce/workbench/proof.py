"""The chain of rules that makes an atom true, or that stops short of it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from abduce.engines.checker import recount
from abduce.fusion.reasoning import Reasoning
from abduce.fusion.reasoning.rules import LABEL_CHOICES
from abduce.program.grounding import provenance
from abduce.program.grounding.provenance import MEASURED, Goal, Instance
from abduce.program.language.syntax import Literal
from abduce.program.relations import code, name_of

DEPTH = 2
_WIDTH = 12
"""Atoms listed for one aggregate."""
_LONGEST = 40
"""Rules followed in a row for something that is missing."""
_SELDOM = ("raised/2", "may_raise/0", "tie_break/1", "counts_for/4")
"""Rules that need one of these are other ways to a label, and their failing says nothing."""
_PASSING = frozenset(
    """prevails/2 in_running/2 chance/3 label_total/3 label_vote/3 all_backing/3 backs/4
    model_voice/6 model_belief/4 survives/4""".split()  # noqa: SIM905
)
"""Steps on the way from a prediction to a label. When one is missing, only its cause is shown."""


@dataclass
class Step:
    """One line of an explanation, and the lines that back it."""

    text: str
    place: str = ""
    """FILE:LINE of the rule or fact."""
    steps: list["Step"] = field(default_factory=list)

    def lines(self, indent: str = "") -> Iterator[str]:
        yield f"{indent}{self.text}" + (f"  [{self.place}]" if self.place else "")
        for step in self.steps:
            yield from step.lines(indent + "  ")

    def __str__(self) -> str:
        return "\n".join(self.lines())


def _shown(instance: Instance, literal: Literal) -> str:
    """With its values. Bare numbers say little, so a comparison also keeps its variables."""
    text, written = instance.show(literal.text), instance.rule.fill(literal.text)
    return f"{written} ({text})" if literal.compared and text != written else text


class Prover:
    """Explains atoms of one answer set, each of them once."""

    def __init__(self, reasoning: Reasoning, depth: int = DEPTH) -> None:
        self.reasoning, self.atoms, self.depth = reasoning, reasoning.atoms, depth
        self.told: set[Goal] = set()

    def explain(self, goal: Goal) -> Step:
        if not (found := goal.true_in(self.atoms, _WIDTH)):
            return self.why_not(goal)
        steps = [self.why(atom, self.depth) for atom in found]
        return steps[0] if found == [goal] else Step(f"{goal} holds", steps=steps)

    def why(self, goal: Goal, depth: int) -> Step:
        """For a true atom: the rule that fired, and its body to this depth."""
        if place := provenance.stated_at(self.atoms, goal):
            self.told.add(goal)
            return Step(str(goal), place)
        fired = provenance.derivations(self.atoms, goal)
        instance = next(fired)
        if not instance.rule.shape.head:
            return self._choice(goal, instance)
        step = Step(str(goal), instance.rule.place)
        if depth > 0 and goal not in self.told:
            self.told.add(goal)
            step.steps = [self._literal(instance, literal, depth - 1) for literal in instance.body]
            step.steps += [Step("and again by another rule", more.rule.place) for more in fired]
        return step

    def _choice(self, goal: Goal, instance: Instance) -> Step:
        if instance.rule not in self.reasoning.deduction.program.about_labels:
            return Step(f"{goal}, chosen by abduction", instance.rule.place)
        step = Step(f"{goal}, chosen to meet the constraints over labels", instance.rule.place)
        if self.reasoning.labelling and goal.predicate in LABEL_CHOICES:
            number, touched = code(str(goal.terms[1])), self.reasoning.labelling.touched
            rules = (rule for rule, objects in touched.items() if number in objects)
            step.steps = [Step(rule.text.removeprefix("#false "), rule.place) for rule in rules]
        return step

    def _literal(self, instance: Instance, literal: Literal, depth: int) -> Step:
        if literal.binds and literal.atom:
            goal = Goal.of(self.atoms, instance, literal.atom)
            return self.why(goal.true_in(self.atoms, 1)[0], depth)
        if literal.aggregate:
            return self._aggregate(instance, literal, depth)
        return Step(_shown(instance, literal))

    def _aggregate(
        self, instance: Instance, literal: Literal, depth: int, verdict: str = ""
    ) -> Step:
        """Its value, and the atoms that went into it."""
        assert literal.aggregate
        total = provenance.value(self.atoms, instance, literal.aggregate.bare)
        outline = "not " * literal.negations + literal.aggregate.around("…")
        step = Step(f"{instance.show(outline)}{verdict}: it comes to {total}")
        for element in literal.elements:
            found, count = provenance.instances(self.atoms, instance, element, _WIDTH)
            leading = next((inner for inner in element if inner.binds), None)
            step.steps += [self._literal(each, leading, depth) for each in found if leading]
            if count > _WIDTH:
                step.steps.append(Step(f"and {count - _WIDTH:,} more"))
        return step

    def why_not(self, goal: Goal, length: int = 0) -> Step:
        """For an atom that is false: where each rule that could derive it stops."""
        step = Step(f"no {goal}")
        if goal in self.told or length > _LONGEST:
            return step
        self.told.add(goal)
        if (
            goal.name in ("accept", "accept_at")
            and all(goal.terms[:2])
            and (why := self._rejection(goal))
        ):
            return Step(f"no {goal}", steps=[why])
        for start in provenance.candidates(self.atoms, goal):
            stops = provenance.obstacles(self.atoms, start)
            if not stops and not start.rule.shape.head:
                step.steps.append(Step("the solver did not choose it", start.rule.place))
            for instance, literal in stops:
                if literal.binds and literal.atom and literal.atom.predicate in _SELDOM:
                    continue
                needs = self._failure(instance, literal, length + 1)
                if literal.binds and literal.atom and literal.atom.predicate in _PASSING:
                    step.steps += needs.steps
                else:
                    step.steps.append(Step(f"needs {needs.text}", start.rule.place, needs.steps))
        if not step.steps and goal.predicate in self.atoms.facts:
            step.place = MEASURED
        return step

    def _failure(self, instance: Instance, literal: Literal, length: int) -> Step:
        if literal.aggregate:
            return self._aggregate(instance, literal, 0)
        step = Step(_shown(instance, literal))
        if literal.atom:
            goal = Goal.of(self.atoms, instance, literal.atom)
            true = goal.true_in(self.atoms, 1)
            step.steps = (
                [self.why(true[0], self.depth)] if true else self.why_not(goal, length).steps
            )
        return step

    def _rejection(self, goal: Goal) -> Step | None:
        """Why the pair is not in the hypothesis, if it is a candidate."""
        pair, problem = goal.terms[:2], self.reasoning.problem
        if not Goal("pair", pair).true_in(self.atoms) or Goal("accept", pair).true_in(self.atoms):
            return None
        if Goal("never_accept", pair).true_in(self.atoms):
            return self.why(Goal("never_accept", pair), self.depth)
        if problem is None:
            return None
        model, label = (name_of(code(str(term))) for term in pair)
        accepted = self.reasoning.answer.accepted
        count = recount(problem, {**accepted, (model, label): problem.epsilons[-1]})
        if count.feasible:
            return Step("the search ended without this pair, which the budget would allow")
        return Step(
            f"accepting it too would give Con {count.conflicts:,} at Pred {count.pred:,}, "
            f"past the budget δ = {float(problem.delta):g}"
        )
