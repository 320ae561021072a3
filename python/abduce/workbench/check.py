"""What is wrong with rule files, and what each of their rules does."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from abduce.fusion.fuser import Fuser
from abduce.fusion.measure.evidence import Method
from abduce.fusion.reasoning import Reasoning, Rules
from abduce.fusion.reasoning.files import rules_of_files
from abduce.fusion.reasoning.slips import slips
from abduce.fusion.unlabelled import from_scene
from abduce.program.grounding import provenance
from abduce.program.grounding.provenance import Instance
from abduce.program.language.source import Source, screen
from abduce.program.language.stages import Stage
from abduce.program.language.syntax import Statement
from abduce.program.language.terms import term
from abduce.scene.align import align
from abduce.scene.data import Detections


@dataclass
class Findings:
    """A mistake that stops the rules from running raises an InputError instead."""

    warnings: list[str]
    """Likely slips."""
    notes: list[str] = field(default_factory=list)


def check(
    sources: Sequence[Source], fuser: Fuser | None = None, method: Method = "default"
) -> Findings:
    """Check the sources among a model's rules, or among the shipped ones."""
    if fuser is None and _is_whole_task(stated := rules_of_files(sources)):
        return _findings(stated, slips(stated, (), (), ()))
    nothing = Detections(np.empty(0, np.int64), np.empty(0, np.int64))
    scene = fuser.align(dict.fromkeys(fuser.models, nothing)) if fuser else align({"": nothing})
    run = (fuser or from_scene(scene)).prepare(scene, method=method, rules=sources)
    run.rules.warned = True  # They are returned, so a run need not log them too.
    models, classes = (
        [*map(term, names)] if fuser else [] for names in (scene.models, scene.classes)
    )
    return _findings(run.rules, slips(run.rules, run.deduce().facts, models, classes))


def _is_whole_task(rules: Rules) -> bool:
    """Whether it is a task for `abduce solve`, written by hand or exported."""
    exported = "detects/3" in rules.facts and "predicts/3" in rules.deriving
    return exported or "predicts/3" in rules.facts


def _findings(rules: Rules, warnings: list[str]) -> Findings:
    notes = [
        f"{rule.place}: this rule makes up terms, so it runs under a time limit"
        for rule in rules.rules
        if rule in rules.endless
    ]
    if rules.departure:
        notes.append(f"only the solver asp can run {rules.departure}")
    return Findings(warnings, notes)


def effects(reasoning: Reasoning, sources: Sequence[Source]) -> Findings:
    """What each rule of the sources derives in a run. One that derives nothing is a warning."""
    found, names = Findings([]), {source.name for source in screen(sources)}
    for rule in reasoning.atoms.program.rules:
        if rule.source not in names or not (head := rule.shape.head):
            continue
        atoms = reasoning.atoms.fire(Stage(rule, None, [rule]))
        if count := atoms.shape[1]:
            found.notes.append(f"{rule.place}: derives {count:,} of {head.predicate}")
        else:
            found.warnings.append(f"{rule.place}: never fires here{_stop(reasoning, rule)}")
    return found


def _stop(reasoning: Reasoning, rule: Statement) -> str:
    start = Instance(rule, {})
    stop = provenance.obstacle(reasoning.atoms, start)
    return f": nothing meets {start.show(stop[1].text)}" if stop else ""
