"""The stated limits on input, each checked before the work that it guards."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from abduce.support.errors import InputError
from abduce.support.files import note_read

FILE_BYTES = 2**31
"""One file of predictions, truth or records. Embeddings are mapped from disk and have no limit."""
MARKUP_BYTES = 2**24
"""One XML annotation, class list or class map."""
GZIP_BYTES, GZIP_RATIO = 2**28, 200
"""Past that many bytes, a gzip file may unpack to at most that many times its size."""
SHEET_BYTES = 2**29
"""An xlsx workbook, unpacked."""
ROWS = 20_000_000
"""Rows of one table, and detections of one run."""
CELLS = 200_000_000
COLUMNS = 4096
MODELS = 256
CLASSES = 25_000
COORDINATE = 1e9


def check(count: int, limit: int, what: str, source: object) -> None:
    if count > limit:
        raise InputError(f"{source}: {count:,} {what} is past the limit of {limit:,}")


def check_size(path: Path, limit: int = FILE_BYTES) -> None:
    """For a file that is about to be read, which no output may then replace."""
    note_read(path)
    try:
        check(path.stat().st_size, limit, "bytes", path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


@contextmanager
def nesting(source: object) -> Iterator[None]:
    """Refuse a document that is nested more deeply than its parser will follow."""
    try:
        yield
    except RecursionError:
        raise InputError(f"{source}: is nested past the limit of about 1,000 levels") from None
