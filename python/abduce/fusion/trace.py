"""What became of every input detection."""

import numpy as np

from abduce.fusion.fused import Fused
from abduce.program.relations import match
from abduce.scene.data import Array


def reasons(fused: Fused) -> tuple[Array, Array]:
    """For each row of the scene, its outcome in words, and its place in `decisions` or -1."""
    scene, decisions = fused.run.scene, fused.decisions
    keys = np.array([fused.row_label, fused.run.measures.evidence.object])
    place = match(keys, np.array([decisions.label, decisions.object]))[0]
    trusted = fused.holds("trusted")
    accepted = np.zeros((len(scene.models), len(fused.classes)), bool)
    accepted[fused.reasoning.table("accept", scene.models, fused.classes)] = True
    viable = match(keys, np.array(fused.reasoning.table("viable", fused.classes, int)))[0] >= 0
    dropped = match(keys, np.array(fused.reasoning.table("dropped", fused.classes, int)))[0] >= 0
    speaks = fused.holds("speaks")
    cases = {
        "fused": speaks & (place >= 0),
        "its model is not accepted for this class": ~accepted[scene.model, fused.row_label],
        "flagged as an error": ~trusted,
        "its model has no say here": ~speaks,
        "its label was dropped by a rule or a constraint": dropped,
        "beaten by another label": viable,
    }
    outcome = np.select(list(cases.values()), list(cases), "too little evidence").astype(object)
    return outcome, np.where(cases["fused"], place, -1)


def trace(fused: Fused) -> dict[str, list]:
    """Columns with a row for each input detection. Rows of input and output count from 1."""
    scene = fused.run.scene
    outcome, place = reasons(fused)
    names = np.array(fused.classes, object)
    changed = fused.row_label != scene.label
    columns = {
        "model": np.array(scene.models, object)[scene.model].tolist(),
        "row": (scene.row + 1).tolist(),
        "image_id": scene.image_ids[scene.image].tolist(),
        "class": names[scene.label].tolist(),
        "corrected_to": np.append(names, [None])[np.where(changed, fused.row_label, -1)].tolist(),
        "object": fused.run.measures.evidence.object.tolist(),
        "outcome": outcome.tolist(),
        "output_row": [n + 1 if n >= 0 else None for n in place.tolist()],
    }
    for reason, left_out in (
        ("its box has no area", scene.skipped),
        ("left out by the class map", scene.unmapped),
        ("left out because of its model's fault", scene.withdrawn),
    ):
        for model, rows in left_out.items():
            for row in rows.tolist():
                known = {"model": model, "row": row + 1, "outcome": reason}
                for name, column in columns.items():
                    column.append(known.get(name))
    order = np.lexsort((columns["row"], columns["model"])).tolist()
    return {name: [column[n] for n in order] for name, column in columns.items()}
