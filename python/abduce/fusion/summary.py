"""A run in a few lines."""

import numpy as np

from abduce.fusion.fused import Fused
from abduce.fusion.measure.disagreement import dispute
from abduce.fusion.measure.tampering import CLEAR_TAMPERING
from abduce.fusion.run import withdrawn
from abduce.program.language.terms import SCALE
from abduce.scene.naming import counted, listing


def summary(fused: Fused) -> list[str]:
    run, answer = fused.run, fused.answer
    scene, evidence = run.scene, run.measures.evidence
    epsilons = ", ".join(f"{e / SCALE:g}" for e in fused.reasoning.table("epsilon", int)[0])
    pairs = fused.reasoning.table("pair", str, str)
    bound = (
        "" if answer.status == "optimal" or answer.bound is None else f", bound {answer.bound:,}"
    )
    given = run.diagnosis.history[0] if run.diagnosis else scene
    lines = [
        f"{counted(len(given), 'prediction')} from {counted(len(given.models), 'model')}: "
        f"{counted(evidence.object.max(initial=-1) + 1, 'object')}, "
        f"{counted(len(fused.decisions.label), 'label')}",
        f"abduction ({answer.status}{bound}): {len(answer.accepted)} of {len(pairs[0])} pairs "
        f"accepted, Pred {answer.pred:,}, Con {answer.conflicts:,}, "
        f"δ = {float(fused.reasoning.delta):g}, ε = {epsilons}",
    ]
    lines += (line for fault in fused.faults for line in fault.lines())
    if dropped := sorted(set(zip(*pairs, strict=True)) - answer.accepted.keys()):
        lines.append(f"not accepted: {listing(f'{model}/{label}' for model, label in dropped)}")
    signs = signs_of_attack(fused) or _corrections(fused)
    lines += [*_withdrawn(fused), *_among_labels(fused), *signs]
    return [*lines, *_lost_classes(fused), *_lost_items(fused)]


def _withdrawn(fused: Fused) -> list[str]:
    whole = withdrawn(fused.reasoning, fused.run.scene)
    return [f"no say on any class, as if not run: {listing(whole)}"] if whole else []


def _among_labels(fused: Fused) -> list[str]:
    if (labelling := fused.reasoning.labelling) is None:
        return []
    lost, gained = labelling.changes()
    line = (
        f"constraints over labels ({labelling.status}): they bear on "
        f"{counted(labelling.objects, 'object')}; {counted(lost, 'label')} given up"
    )
    line += f", {gained:,} gained" * bool(gained)
    if labelling.paid and not lost and not gained:
        line += " (a weak constraint at priority 0 must outweigh a label's margin, in thousandths)"
    return [line]


def signs_of_attack(fused: Fused) -> list[str]:
    """Only the default method looks for them."""
    recipe, scene = fused.run.recipe, fused.run.scene
    if recipe.method != "default":
        return []
    tampered = np.count_nonzero(fused.run.measures.evidence.label != scene.label)
    disputed = fused.reasoning.atoms["under_attack/0"].shape[1]
    signs = _corrections(fused) if disputed or tampered > CLEAR_TAMPERING * len(scene) else []
    if disputed:
        signs.append(
            f"{dispute(fused.run.measures.disagreement):.0%} of the sure objects have a strong "
            "rival label, far more than is usual: some models may be under attack"
        )
    return signs


def _corrections(fused: Fused) -> list[str]:
    scene = fused.run.scene
    corrected = np.bincount(scene.model[fused.row_label != scene.label], None, len(scene.models))
    counts = [f"{name} {n:,}" for name, n in zip(scene.models, corrected, strict=True) if n]
    return [f"labels corrected: {listing(counts)}"] if counts else []


def _lost_classes(fused: Fused) -> list[str]:
    size = len(fused.classes)
    predicted = np.bincount(fused.row_label, None, size)
    lost = np.flatnonzero((predicted > 0) & (np.bincount(fused.decisions.label, None, size) == 0))
    counts = [f"{fused.classes[label]} ({predicted[label]:,})" for label in lost]
    return [f"every prediction was rejected for: {listing(counts, 6)}"] if counts else []


def _lost_items(fused: Fused) -> list[str]:
    """Each item of a classifier is expected to get a label."""
    scene = fused.run.scene
    if scene.box is not None or not len(bare := np.setdiff1d(scene.image, fused.decisions.image)):
        return []
    items = listing(list(map(str, scene.image_ids[bare])))
    return [f"the rules leave {counted(len(bare), 'item')} with no label or row: {items}"]
