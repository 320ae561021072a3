"""The warnings about hand edits of a format 1 folder."""

import logging

log = logging.getLogger(__name__)


def warn(place: str, message: str) -> None:
    log.warning("warning: %s: %s", place, message)


def left_out(place: str, what: str, cause: str) -> None:
    warn(place, f"{what} cannot be carried over from format 1: {cause}")
