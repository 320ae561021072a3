"""Imaginary aircraft and pumps for the auditor's tests."""

import csv
import json
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from abduce.audit.check import check
from abduce.audit.knowledge import parse_knowledge
from abduce.audit.model import Model
from abduce.audit.reading import read_records
from abduce.audit.records import Records
from abduce.cli import main

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "examples" / "audit"
SHARED = ROOT.parent / "shared" / "data"
AIRLINER, TOURER, COMMUTER, BUSINESS_JET, WIDE_BODY = range(5)

PUMPS = """
name = "pumps"

[attributes]
class = []

[units]
kW = { slips = ["hp"] }
kg = { slips = ["lb"] }

[fields]
flow = { unit = "m^3/s", critical = true }
head = { unit = "m" }
shaft_power = { unit = "kW" }
pump_mass = { unit = "kg" }
motor_mass = { unit = "kg" }
total_mass = { unit = "kg" }

[relations]
no_free_energy = { formula = "shaft_power >= 9.81 * flow * head" }
mass_sum = { formula = "total_mass == pump_mass + motor_mass", tolerance = 0.01 }
efficiency = { formula = "9.81 * flow * head / shaft_power" }
motor_size = { formula = "motor_mass / shaft_power" }
casing_size = { formula = "pump_mass / flow" }
"""


@cache
def aircraft():
    return Model.load("aircraft")


@cache
def sound():
    return read_records(EXAMPLE / "records.csv", aircraft().knowledge).take(np.arange(5))


def edited(row, **values):
    """One sound aircraft, with some fields replaced."""
    records = sound().take(np.array([row]))
    for name, value in values.items():
        records.values[0, aircraft().knowledge.names.index(name)] = value
    return records


def verdict(row, **values):
    return check(aircraft(), edited(row, **values))[0]


def without(model, relations=(), fields=()):
    """The model with these relations, these fields and whatever reads them struck out."""
    knowledge = model.knowledge
    lines = ['name = "reduced"', "[attributes]", *(f"{name} = []" for name in knowledge.attributes)]
    lines += ["[fields]"]
    lines += [
        f'{f.name} = {{ unit = "{f.unit}", whole = {str(f.whole).lower()} }}'
        for f in knowledge.fields
        if f.name not in fields
    ]
    lines += ["[relations]"]
    for relation, axiom in zip(knowledge.relations, knowledge.axioms, strict=False):
        if relation.name not in relations and not set(axiom.fields) & set(fields):
            tolerance = "" if axiom.learned else f", tolerance = {relation.tolerance}"
            lines.append(f'{relation.name} = {{ formula = "{relation.formula.text}"{tolerance} }}')
    return replace(model, knowledge=parse_knowledge("\n".join(lines), "reduced"))


def pumps(families=20, seed=0):
    """The knowledge base, and three variants of each family."""
    knowledge, random = parse_knowledge(PUMPS, "pumps"), np.random.default_rng(seed)
    family = np.repeat(np.arange(families), 3)

    def scatter(size):
        return np.exp(
            random.normal(0, size, families)[family] + random.normal(0, size / 2, len(family))
        )

    flow, head = 0.1 * scatter(0.8), 40 * scatter(0.4)
    power = 9.81 * flow * head / (0.7 * scatter(0.04))
    pump, motor = np.where(family % 2, 3000, 4500) * flow * scatter(0.06), 7 * power * scatter(0.06)
    return knowledge, Records.of(
        knowledge,
        np.column_stack([flow, head, power, pump, motor, pump + motor]),
        [f"P{seed}-{f}-{n % 3}" for n, f in enumerate(family)],
        [f"P{seed}-{f}" for f in family],
        {"class": ["inline" if f % 2 else "split case" for f in family]},
    )


def write_pumps(folder, name="fleet.csv", **options):
    knowledge, records = pumps(**options)
    (folder / "pumps.toml").write_text(PUMPS)
    labels = zip(records.ids, records.families, records.labels("class"), strict=True)
    rows = [[*texts, *values] for texts, values in zip(labels, records.values, strict=True)]
    return write_rows(folder / name, [["id", "family", "class", *knowledge.names], *rows])


def example_rows():
    with (EXAMPLE / "records.csv").open(newline="") as stream:
        return list(csv.reader(stream))


def write_rows(path, rows, **style):
    with path.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream, **style).writerows(rows)
    return path


def audit(*words):
    return main(["audit", *map(str, words)])


def checked(table, output, *options, model="aircraft"):
    """The verdicts of `audit check`, as it writes them."""
    assert audit("check", model, table, "-o", output, *options) == 0
    return [json.loads(line) for line in output.read_text().splitlines()]
