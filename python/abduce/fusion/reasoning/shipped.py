"""Which shipped rule files a program still needs. An export brings its own, perhaps edited."""

import re
from collections.abc import Iterable, Sequence
from pathlib import PurePath

from abduce.program.language.source import Source

_EXPORTED = re.compile(r"(?:\d+_)+(.+)")
_IN_EVERY_EXPORT = {"abduce.lp", "objective.lp"}


def missing_from(sources: Sequence[Source], shipped: Iterable[Source]) -> list[Source]:
    """The shipped files for which the sources have no copy, and no file of an export.

    A name such as `01_domain.lp` alone takes the place of nothing: it may be the user's own file.
    """
    texts = {source.text for source in sources}
    numbered = (_EXPORTED.fullmatch(PurePath(source.name).name) for source in sources)
    names = {match[1] for match in numbered if match}
    exported = names if names >= _IN_EVERY_EXPORT else set()
    return [s for s in shipped if s.text not in texts and PurePath(s.name).name not in exported]
