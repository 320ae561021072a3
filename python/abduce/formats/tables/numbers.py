"""Numbers written with a decimal point or comma, with or without marks between thousands."""

import math
import re
import unicodedata
from numbers import Real

SEPARATOR = "\0"
"""Joins the cells of a column, so that one search covers them all."""

_MISSING = {"", "-", "--", "–", "—", "?", "na", "n/a", "n.a.", "#n/a", "nan", "none", "null"}
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_ACCOUNTING = re.compile(r"\((\d[\d.,]*)\)|(\d[\d.,]*)-")
"""Negative numbers as a spreadsheet may show them: (1.5) and 1.5-."""


def _number(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{thousands} '\u2019]\d{{3}})+|\d+)"
    return re.compile(rf"[+-]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?")


def _proof(decimal: str, thousands: str) -> re.Pattern[str]:
    """Matches a cell that makes sense only with this decimal mark."""
    forms = (
        rf"(?![1-9]\d{{0,2}}[{decimal}]\d{{3}} *\0)\d*[{decimal}]\d+(?:[eE][+-]?\d+)?",
        rf"\d{{1,3}}(?:[{thousands} '\u2019\xa0\u202f]\d{{3}})+[{decimal}]\d+",
        rf"\d{{1,3}}(?:[{thousands}]\d{{3}}){{2,}}",
    )
    return re.compile(rf"\0 *[+-]?(?:{'|'.join(forms)}) *\0")


_NUMBER = {".": _number(".", ","), ",": _number(",", ".")}
_PROOF = {".": _proof(".", ","), ",": _proof(",", ".")}


class AmbiguousNumber(ValueError):
    """Such as 1,234 where nothing shows which mark is the decimal one."""


def decimal_marks(joined: str) -> set[str]:
    """The decimal marks that these joined cells prove to be in use."""
    if "." not in joined and "," not in joined:
        return set()
    text = f"{SEPARATOR}{joined}{SEPARATOR}"
    if "," not in joined and _PROOF["."].search(text):
        return {"."}
    return {mark for mark, proof in _PROOF.items() if proof.search(text)}


def is_missing(cell: object) -> bool:
    if isinstance(cell, str):
        return cell.strip().lower() in _MISSING
    return cell is None or cell != cell


def is_number(cell: object) -> bool:
    return not math.isnan(parse(cell, "."))


def parse(cell: object, mark: str | None) -> float:
    """A cell's finite number, or NaN. `mark` decides cells that could be read both ways."""
    if not isinstance(cell, str):
        try:
            value = float(cell) if isinstance(cell, Real) else math.nan
        except OverflowError:
            return math.nan
        return value if math.isfinite(value) else math.nan
    text = unicodedata.normalize("NFKC", cell.replace("²", "^").replace("³", "^"))
    text = text.strip().replace("−", "-")
    if negative := _ACCOUNTING.fullmatch(text):
        text = f"-{negative[1] or negative[2]}"
    if _AMBIGUOUS.fullmatch(text):
        if mark is None:
            raise AmbiguousNumber(text)
    else:
        mark = next((mark for mark, form in _NUMBER.items() if form.fullmatch(text)), None)
        if mark is None:
            return math.nan
    return parse(float(re.sub(rf"[^\deE+\-{mark}]", "", text).replace(",", ".")), mark)
