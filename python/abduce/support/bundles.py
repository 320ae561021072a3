"""A dataclass for arrays and other parts that are passed around together."""

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(eq_default=False, frozen_default=True, field_specifiers=(field,))
def bundle(cls: type[T]) -> type[T]:
    """It is compared by identity, and mypy alone keeps it frozen.

    Python compiles each method of a dataclass on import, and this one needs only `__init__`.
    """
    cls.__doc__ = cls.__doc__ or cls.__name__  # Or else one is made from its signature.
    return dataclass(eq=False, repr=False)(cls)
