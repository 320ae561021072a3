"""The `[vision]` table of a knowledge base: visual predicates and overhead geometry."""

from typing import Annotated

import msgspec

from abduce.audit.knowledge import Knowledge
from abduce.scene.naming import fold
from abduce.support.errors import InputError


class Predicate(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Something that an image can show about one field or attribute, by looking at one part."""

    field: str
    part: Annotated[str, msgspec.Meta(pattern=r"^[\w-]+$")]
    values: dict[str, tuple[str | int, ...]] = {}
    """Declared values that look alike, under one name. Any other value stands for itself."""

    def value(self, declared: str | float) -> str:
        """What a head calls a declared value; empty for a missing one."""
        text = spelling(declared)
        return next(
            (name for name, alike in self.values.items() if text in map(spelling, alike)), text
        )


class Geometry(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    length: str
    span: str
    tolerance: Annotated[float, msgspec.Meta(gt=0, le=1)] = 0.08
    overhang: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.0
    """The share by which the length may exceed that from the nose point to the tail point."""


class Declarations(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    predicates: dict[str, Predicate] = {}
    geometry: Geometry | None = None


def spelling(value: str | float) -> str:
    """One spelling for `High`, `high `, and for `2`, `2.0`."""
    try:
        return f"{float(value):g}".removeprefix("nan")
    except ValueError:
        return fold(str(value))


def declarations(knowledge: Knowledge) -> Declarations:
    where = f"knowledge base {knowledge.name}: [vision]"
    try:
        found = msgspec.convert(knowledge.sections["vision"], Declarations)
    except msgspec.ValidationError as error:
        raise InputError(f"{where}: {error}") from None
    discrete = {field.name for field in knowledge.fields if field.whole} | set(knowledge.attributes)
    for name, predicate in found.predicates.items():
        if predicate.field not in discrete:
            raise InputError(
                f"{where}: {name}: {predicate.field} is not an attribute or a whole-number field"
            )
    if geometry := found.geometry:
        units = {field.name: field.unit for field in knowledge.fields}
        for unknown in {geometry.length, geometry.span} - units.keys():
            raise InputError(f"{where}: geometry: {unknown} is not a field")
        if units[geometry.length] != units[geometry.span]:
            raise InputError(f"{where}: geometry: give length and span the same unit")
    return found
