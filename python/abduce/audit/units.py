"""Conversion factors between units. pint is loaded only when two units differ."""

import re
import unicodedata
from functools import cache
from typing import Any

from abduce.audit.knowledge import Field, Knowledge, Unit
from abduce.support.errors import InputError

_UNIT = re.compile(r"[^\W\d]+(\^?-?\d)?([ */][^\W\d]+(\^?-?\d)?){0,4}")


def key(text: str) -> str:
    """Text without case, spaces or punctuation: `km/h` is `KMH`, and `m²` is `m^2`."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text).casefold())


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()


@cache
def factor(unit: str, target: str) -> float | None:
    """What one `unit` is in `target`; None if it is no unit of the same dimension."""
    unit = unicodedata.normalize("NFKC", unit).replace("**", "^")
    if not _UNIT.fullmatch(unit):
        return None
    import pint

    try:
        quantity = _registry().Quantity(1.0, re.sub(r"(?<=[^\W\d])(?=\d)", "^", unit))
        if (0 * quantity).to(target).magnitude:  # Such as Celsius: no factor converts it.
            return None
        return float(quantity.to(target).magnitude)
    except (pint.PintError, ValueError):
        return None


def declared_factor(knowledge: Knowledge, field: Field, text: str) -> float | None:
    """The factor to the field's unit from a unit as a header spells it."""
    known = knowledge.units.get(field.unit, Unit())
    spellings = {unit: unit for unit in (*known.slips, field.unit)} | known.spellings
    unit = {key(spelling): unit for spelling, unit in spellings.items()}.get(key(text), text)
    if unit == field.unit:
        return 1.0
    return factor(unit, field.unit) if field.unit else None


def slip_factors(knowledge: Knowledge) -> dict[str, dict[str, float]]:
    """For each unit, what one of each unit that it is confused with comes to."""
    found: dict[str, dict[str, float]] = {}
    for unit, known in knowledge.units.items():
        for other in known.slips:
            if (size := factor(other, unit)) is None:
                raise InputError(f"{knowledge.name}: unit {unit}: cannot convert {other!r} to it")
            found.setdefault(unit, {})[other] = size
    return found
