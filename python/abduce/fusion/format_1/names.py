"""The predicates of format 1, and the user's own names that the shipped rules have since taken."""

import re
from collections.abc import Sequence
from functools import cache

from abduce.fusion.format_1.notices import warn
from abduce.fusion.reasoning.definitions import YOURS
from abduce.program.language.parsing import parse
from abduce.program.language.source import Source
from abduce.program.language.syntax import Statement
from abduce.support.resources import ENCODINGS, LOGIC

LATE = frozenset(
    """evidence/4 backs/4 nothing/1 bar/2 viable/2 contest/4 upset/4 lost/2 beaten/2
    label/2""".split()  # noqa: SIM905
)
"""Those that now follow from the vote."""
FIXED = frozenset(
    """fitted_model/1 object/1 detects/3 score/4 error_score/4 doubt/4 tie_break/1 pair_rank/3
    confidence/4 bettered/4 doubt_limit/4 error_score_limit/4 picked/5 size_prior/4 errors_from/1
    lvp_suffices/0 dk_suffices/0 both_needed/0""".split()  # noqa: SIM905
)
"""Those to which a file of the user's can no longer add."""
KNOWN = (LATE | FIXED).union(
    """model/1 class/1 epsilon/1 budget/2 outvoted_pair/3 reliability/4 looks_like/5 forged/4
    error/3 error_at/4 corrected/4 condition/4 coexist/2 is_a/2 incompatible/4 always_accept/2
    never_accept/2 must_cover/1 predicts/3 kind_of/2 related/2 exclusive/2 pair/2 lvp_error/4
    dk_error/4 accept_at/3 accept/2 assign/2 conflict/4 clash/2 trusted/3
    ignored/2""".split()  # noqa: SIM905
)
"""All, apart from the measures of boxes, regions and images, whose names a user could take."""


def taken_predicates(statements: Sequence[Statement]) -> dict[str, str]:
    """A new name for each predicate of the user's that now means something else."""
    derived = {p for statement in statements for p in statement.shape.derives} - KNOWN
    read = {p for statement in statements for p in statement.shape.reads}
    if not derived:
        return {}
    # What the user defines and never reads can only be meant for today's rules.
    meant = derived & YOURS - read
    for statement in statements:
        for predicate in sorted(statement.shape.derives & meant):
            warn(statement.place, f"{predicate} had no effect in format 1, and has one now")
    used = {p for s in _shipped() for p in s.shape.derives | s.shape.reads}
    names = {p.partition("/")[0] for p in used | derived | read}
    return {p: _free(p.partition("/")[0], names) for p in derived & used - meant}


def taken_constants(statements: Sequence[Statement]) -> dict[str, str]:
    """The same for each #const that would replace a word in the shipped rules."""
    if not (own := {s.shape.name for s in statements if s.shape.kind == "const"}):
        return {}
    rules = (s for s in _shipped() if s.shape.kind == "rule")
    words = {word for s in rules for word in re.findall(r"[\w']+(?![\w'(])", s.shape.text)}
    return {name: _free(name, own) for name in own & words}


def _free(name: str, names: set[str]) -> str:
    name = f"my_{name}"
    return _free(name, names) if name in names else name


@cache
def _shipped() -> list[Statement]:
    paths = [
        *LOGIC.glob("fusion/*.lp"),
        *LOGIC.glob("fusion/default/*.lp"),
        *LOGIC.glob("fusion/paper/*.lp"),
        *LOGIC.glob("format_1/bridges/*.lp"),
        LOGIC / "format_1" / "networks.lp",
        *(ENCODINGS / "fusion" / name for name in ("handover.lp", "labels.lp", "show.lp")),
    ]
    return [statement for path in paths for statement in parse(Source.read(path), runs=False)[0]]
