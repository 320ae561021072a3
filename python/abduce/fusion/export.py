"""A run as files for stock clingo, and the way back from its answer to fused detections."""

import logging
import re
from dataclasses import fields
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from abduce.diagnosis.export import sources_of
from abduce.diagnosis.steps import Diagnosis
from abduce.fusion.labels import Placing
from abduce.fusion.reasoning import Reasoning
from abduce.fusion.vocabulary import VOCABULARY
from abduce.program import driver, relations
from abduce.program.language.analysis import Program
from abduce.program.language.source import Source
from abduce.program.solving import Solution
from abduce.scene.data import Detections
from abduce.scene.naming import id_array
from abduce.support import limits
from abduce.support.errors import InputError
from abduce.support.files import read_text

log = logging.getLogger(__name__)

PLACING = "detections.json"
_FORMAT = 1
_ANSWER = re.compile(r"^Answer: \d+.*\n(.*)$", re.MULTILINE)
_NOTES = """
Add --opt-strategy=usc,one,stratify if your rules constrain the labels, for a much
quicker proof.
In facts.lp, on_image/2 and box/5 say where each object is.

To turn the answer into fused detections, here:

    python -m clingo *.lp > ../answer.txt
    abduce answer . ../answer.txt -o ../fused.json
"""
_DIAGNOSIS_NOTES = """
The facts are those of the scene as the diagnosis mended it. For that search, run:

    python -m clingo diagnosis/*.lp
"""


def write_export(
    reasoning: Reasoning, placing: Placing, folder: Path, diagnosis: Diagnosis | None
) -> None:
    places = ["on_image/2", *["box/5"] * (placing.box is not None)]
    columns = {name: _plain(value) for name, value in vars(placing).items()}
    facts, read = reasoning.deduction.facts, reasoning.deduction.program.read
    left_out = sorted((facts.keys() | VOCABULARY.keys()) - {*read, *places})
    table = msgspec.json.encode({"format": _FORMAT, "unmeasured": left_out, **columns}).decode()
    notes, beside = _NOTES, {PLACING: table}
    if diagnosis and diagnosis.guide.searches:
        notes += _DIAGNOSIS_NOTES
        beside |= {
            f"diagnosis/{n}": text for n, text in driver.files(sources_of(diagnosis)).items()
        }
    driver.export(reasoning.sources(places), folder, notes=notes, beside=beside)


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray) else value


def read_answer(folder: Path | str, answer: str, name: str = "the answer") -> Detections:
    """The fused detections that clingo's output on an export stands for: text, or `--outf=2`."""
    placing, atoms = _read_placing(Path(folder)), _last_model(answer, name)
    if (outdated := atoms["outdated/3"]).size:
        model, label = map(relations.text_of, outdated[:2, 0].tolist())
        raise InputError(
            f"{name}: the search now differs from hypothesis.lp about {model} and {label}, so "
            "the labels are out of date: state each pair that it leaves out as left_out/3 there"
        )
    if atoms["label/2"].shape[1] and not atoms["label_score/3"].size:
        raise InputError(f"{name}: shows no label_score/3: run clingo with the export's show.lp")
    try:
        return placing.detections(placing.labels(atoms, placing.corrected(atoms)))
    except InputError as error:
        raise InputError(f"{name}: does not fit the export in {folder}: {error}") from None


def _read_placing(folder: Path) -> Placing:
    path = folder / PLACING
    if not path.is_file():
        raise InputError(f"{folder}: is not an export of `abduce fuse`: it has no {PLACING}")
    limits.check_size(path)
    try:
        stored = msgspec.json.decode(read_text(path), type=dict)
        if stored["format"] != _FORMAT:
            raise InputError(f"{path}: has format {stored['format']}; export the run again")
        _refuse_unmeasured(folder, set(stored["unmeasured"]))
        values = {field.name: stored[field.name] for field in fields(Placing)}
        values |= {name: tuple(values[name]) for name in ("models", "classes", "category_ids")}
        values |= {n: np.array(values[n], np.intp) for n in ("model", "image", "label", "object")}
        values |= {
            "image_ids": id_array(values["image_ids"]),
            "pull": np.array(values["pull"], float),
        }
        if values["box"] is not None:
            values["box"] = np.array(values["box"], float).reshape(len(values["pull"]), 4)
    except InputError:
        raise
    except (msgspec.MsgspecError, RecursionError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: is damaged ({error}); export the run again") from None
    return Placing(**values)


def _refuse_unmeasured(folder: Path, unmeasured: set[str]) -> None:
    """An export holds only the measures that its rules read when it was made."""
    files = (path for path in sorted(folder.glob("*.lp")) if not path.name.endswith("_facts.lp"))
    program = Program(list(map(Source.read, files)))
    unmeasured = unmeasured - program.facts.keys() - program.deriving.keys()
    for rule in program.rules:
        for predicate in sorted(rule.shape.reads & unmeasured):
            raise InputError(
                f"{rule.place}: the export holds no {predicate}, because no rule read it then: "
                "give this rule to `abduce fuse --rules`, and export again"
            )


def _last_model(output: str, name: str) -> Solution:
    if output.lstrip().startswith("{"):
        try:
            result = msgspec.json.decode(output)
            models = [" ".join(w["Value"]) for c in result["Call"] for w in c.get("Witnesses", ())]
            verdict = result["Result"]
        except (msgspec.MsgspecError, RecursionError, KeyError, TypeError) as error:
            raise InputError(f"{name}: is not clingo's JSON output ({error})") from None
    else:
        output = "\n".join(map(str.rstrip, output.split("\n")))
        verdicts = re.findall(r"^(OPTIMUM FOUND|(?:UN)?SATISFIABLE|UNKNOWN)$", output, re.MULTILINE)
        if not verdicts:
            raise InputError(f"{name}: is not all of clingo's output: it has no closing verdict")
        verdict, models = verdicts[-1], _ANSWER.findall(output)
        # With --verbose=0 there is no heading.
        models = models or re.findall(r"^([a-z].*)$", output, re.MULTILINE)
    if verdict not in ("OPTIMUM FOUND", "SATISFIABLE") or not models:
        raise InputError(f"{name}: holds no answer set: clingo says {verdict}")
    if verdict == "SATISFIABLE":
        log.warning("warning: %s: clingo stopped before it had proven this answer the best", name)
    try:
        return Solution("optimal", relations.read(models[-1]), {})
    except RuntimeError:
        raise InputError(f"{name}: its last answer is not a list of atoms") from None
