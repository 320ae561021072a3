"""Why an object got its label, and what became of a detection."""

from collections.abc import Collection, Iterable

import numpy as np

from abduce.fusion.fused import Fused
from abduce.fusion.reasoning import Reasoning
from abduce.fusion.trace import reasons
from abduce.program.grounding.provenance import Goal
from abduce.program.language.terms import term
from abduce.program.relations import code, name_of
from abduce.scene.data import Array, Id
from abduce.scene.naming import as_number, listing, number_images
from abduce.support.errors import InputError
from abduce.workbench.outcome import Outcome, label_predicate, reasoning_of
from abduce.workbench.proof import DEPTH, Prover, Step
from abduce.workbench.scores import explain_score


def explain_atom(outcome: Outcome, atom: str, depth: int = DEPTH) -> Step:
    """Why an atom such as `error("fog",_,12)` holds, or why not."""
    reasoning = reasoning_of(outcome)
    return Prover(reasoning, depth).explain(Goal.read(reasoning.atoms, atom))


def explain_faults(fused: Fused) -> Step:
    """What is wrong with each model, the evidence, and how to mend it."""
    if not fused.faults:
        return Step("no model is found to be at fault")
    return Step("faults of the models", steps=_of_models(fused, {f.model for f in fused.faults}))


def _of_models(fused: Fused, models: Collection[str]) -> list[Step]:
    own = (fault for fault in fused.faults if fault.model in models)
    return [Step(str(fault), steps=list(map(Step, fault.details()))) for fault in own]


def explain_object(
    outcome: Outcome, number: int, why_not: Iterable[str] = (), depth: int = DEPTH
) -> Step:
    """Its predictions and their scores, why it has each label, and why not the others."""
    reasoning = reasoning_of(outcome)
    name, atoms = label_predicate(reasoning), reasoning.atoms
    prover = Prover(reasoning, depth)
    predictions = Goal("predicts", (None, None, term(number))).true_in(atoms, 1000)
    labels = Goal(name, (None, term(number))).true_in(atoms)
    rows = _rows_of(outcome, number) if isinstance(outcome, Fused) else np.empty(0, int)
    if not (predictions or labels or len(rows)):
        raise InputError(f"there is no object {number}")

    step = Step(
        f"object {number}: {listing(_name(label.terms[0]) for label in labels) or 'no label'}"
    )
    if isinstance(outcome, Fused) and len(rows):
        scene = outcome.run.scene
        step.text += f" (image {scene.image_ids[scene.image[rows[0]]]})"
        step.steps.append(Step("detections", steps=_detections(outcome, rows)))
        if outcome.faults:
            step.steps.append(explain_faults(outcome))
    classes = dict.fromkeys(str(goal.terms[-2]) for goal in (*labels, *predictions))
    step.steps += filter(None, (explain_score(atoms, label, term(number)) for label in classes))
    for label in labels:
        step.steps.append(Step(f"why {_name(label.terms[0])}", steps=[prover.why(label, depth)]))
    asked = [_class_term(reasoning, wanted) for wanted in why_not]
    others = dict.fromkeys([*asked, *sorted(str(goal.terms[1]) for goal in predictions)])
    for other in others:
        if (goal := Goal(name, (other, term(number)))) not in labels:
            step.steps.append(Step(f"why not {_name(other)}", steps=prover.why_not(goal).steps))
    if faults := _faults(prover, number, predictions):
        step.steps.append(Step("corrected, flagged or not accepted", steps=faults))
    return step


def explain_detection(
    fused: Fused, model: str, row: int, why_not: Iterable[str] = (), depth: int = DEPTH
) -> Step:
    """A row of one model's predictions, counted from 1, and the object that it belongs to."""
    scene = fused.run.scene
    if row - 1 in scene.withdrawn.get(model, ()):
        return Step(
            f"{model}:{row} was left out because of a fault", steps=_of_models(fused, [model])
        )
    if model not in scene.models and model not in scene.withdrawn:
        raise InputError(f"there is no model {model}: the models are {listing(scene.models)}")
    for reason, rows in (
        ("its box has no area", scene.skipped),
        ("the class map leaves it out", scene.unmapped),
    ):
        if row - 1 in rows.get(model, ()):
            return Step(f"{model}:{row} was skipped: {reason}")
    own = np.array(scene.models, object)[scene.model] == model
    found = np.flatnonzero(own & (scene.row == row - 1))
    if not len(found):
        raise InputError(f"{model} has no row {row}; rows count from 1")
    (step,) = _detections(fused, found)
    step.steps.append(explain_object(fused, int(_objects(fused)[found[0]]), why_not, depth))
    return step


def list_objects(fused: Fused, image: Id) -> Step:
    """The objects of one image, to find the number of the one in question."""
    scene, decisions = fused.run.scene, fused.decisions
    _, (known, (wanted,)) = number_images([scene.image_ids.tolist(), [as_number(image)]], {})
    if wanted not in known:
        raise InputError(f"no model has a prediction on the image {image}")
    step = Step(f"image {image}")
    for number in np.unique(_objects(fused)[scene.image == known.index(wanted)]).tolist():
        rows = _rows_of(fused, number)
        labels = listing(fused.classes[c] for c in decisions.label[decisions.object == number])
        said = listing(
            f"{scene.models[scene.model[r]]} {scene.classes[scene.label[r]]}" for r in rows
        )
        step.steps.append(
            Step(f"object {number}{_box(fused, rows[0])}: {labels or 'no label'} ({said})")
        )
    return step


def _faults(prover: Prover, number: int, predictions: list[Goal]) -> list[Step]:
    """The rules that fired against single predictions."""
    atoms, rejected = prover.atoms, []
    goals = Goal("corrected", (None, None, term(number), None)).true_in(atoms)
    for prediction in predictions:
        accepted = Goal("accept_at", (*prediction.terms[:2], None)).true_in(atoms)
        if not accepted and (pair := Goal("accept", prediction.terms[:2])) not in prover.told:
            rejected.append(prover.why_not(pair))
        epsilon = accepted[0].terms[2] if accepted else None
        goals += Goal("error", prediction.terms).true_in(atoms)
        goals += Goal("error_at", (*prediction.terms, epsilon)).true_in(atoms, 1)
    return [*(prover.why(g, prover.depth) for g in goals if g not in prover.told), *rejected]


def _objects(fused: Fused) -> Array:
    return fused.run.measures.evidence.object


def _rows_of(fused: Fused, number: int) -> Array:
    return np.flatnonzero(_objects(fused) == number)


def _detections(fused: Fused, rows: Array) -> list[Step]:
    scene, outcomes = fused.run.scene, reasons(fused)[0]
    return [
        Step(
            f"{scene.models[scene.model[row]]}:{scene.row[row] + 1} says "
            f"{scene.classes[scene.label[row]]} with {scene.score[row]:.3g}{_box(fused, row)}: "
            f"{outcomes[row]}"
        )
        for row in rows
    ]


def _box(fused: Fused, row: int) -> str:
    box = fused.run.scene.box
    return "" if box is None else f" at [{', '.join(f'{side:.4g}' for side in box[row])}]"


def _name(text: str | None) -> str:
    return name_of(code(str(text)))


def _class_term(reasoning: Reasoning, name: str) -> str:
    known = {
        _name(g.terms[0]): str(g.terms[0])
        for g in Goal("class", (None,)).true_in(reasoning.atoms, 10**6)
    }
    if name not in known:
        raise InputError(f"there is no class {name}: the classes are {listing(sorted(known))}")
    return known[name]
