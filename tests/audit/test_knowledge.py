"""Knowledge bases are parsed, never executed, and mistakes in them are named."""

import math

import numpy as np
import pytest

from abduce.audit.formula import parse
from abduce.audit.knowledge import load_knowledge, parse_knowledge, shipped
from abduce.audit.units import slip_factors
from abduce.support.errors import InputError
from audit_cases import PUMPS


def value(text, a, b):
    return math.exp(parse(text, ["a", "b"]).logarithm(np.array([[a], [b]], float))[0])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a / b^2 * 2", 2.0),
        ("sqrt(a) * ln(exp(b)) - -1", 10.0),
        ("max(a, b) / min(a, abs(b - a))", 1.5),
        ("a == pi * b", 3 / math.pi),
        ("a <= b", 3.0),
        ("a >= b", 1 / 3),
        ("b - a <= a", 0.0),
        ("a <= b - a", math.inf),
    ],
)
def test_a_formula_has_its_arithmetic_value(text, expected):
    assert value(text, 9, 3) == pytest.approx(expected)


def test_a_missing_field_masks_a_formula_and_an_undefined_value_does_not():
    assert math.isnan(value("max(a, b)", math.nan, 3))
    assert value("ln(b - a)", 9, 3) == 0


@pytest.mark.parametrize(
    "text",
    [
        "print(a)",
        "a.real",
        "a if b else 1",
        "a < b < 2",
        "'a'",
        "sqrt(a, b)",
        "a +",
        "2",
        "a+" * 300 + "a",
    ],
)
def test_anything_but_arithmetic_over_fields_is_refused(text):
    with pytest.raises(InputError):
        parse(text, ["a", "b"])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "pump_mass / flow",
            "pump_mas / flow",
            "casing_size: pump_mas is not a field; try pump_mass",
        ),
        ("critical = true", "critcal = true", "field flow: .*critcal"),
        ("critical = true", 'regime = "wet"', "no regime 'wet'"),
        ("tolerance = 0.01", "tolerance = -1", "relation mass_sum"),
        ('/ flow" }', '/ flow", tolerance = 0.1 }', "a tolerance needs"),
        ("casing_size", "expected_head", "built-in"),
        ("[fields]", "[fields", "line 11"),
    ],
)
def test_a_mistake_is_named_with_its_file(old, new, message):
    with pytest.raises(InputError, match=f"pumps.toml: .*{message}"):
        parse_knowledge(PUMPS.replace(old, new), "pumps.toml")


def test_a_slip_must_have_the_dimension_of_its_unit():
    with pytest.raises(InputError, match="cannot convert 'ft'"):
        slip_factors(parse_knowledge(PUMPS.replace('"lb"', '"ft"'), "pumps.toml"))


def test_the_shipped_knowledge_bases_have_every_kind_of_relation():
    assert shipped() == ["aircraft", "wind_turbine"]
    assert len(load_knowledge("aircraft").relations) >= 12
    kinds = {relation.kind for relation in load_knowledge("wind_turbine").relations}
    assert kinds == {"physical", "definitional", "hard"}
