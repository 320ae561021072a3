"""A user's file as bytes or text, packed with gzip or not."""

from pathlib import Path

from abduce.support import limits
from abduce.support.errors import InputError

_PACKABLE = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".txt", ".xml")
_PIECE = 2**24
_SMALL = 256


def _unpacked_name(path: Path) -> Path:
    packed = path.suffix.lower() == ".gz" and Path(path.stem).suffix.lower() in _PACKABLE
    return Path(path.stem) if packed else path


def suffix(path: Path) -> str:
    """.json for both fog.JSON and fog.json.gz."""
    return _unpacked_name(path).suffix.lower()


def base_name(path: Path) -> str:
    """fog for both."""
    return _unpacked_name(path).stem


def read_bytes(path: Path, limit: int = limits.FILE_BYTES) -> bytes:
    limits.check_size(path, limit)
    try:
        return _unpacked(path, limit) if path.suffix.lower() == ".gz" else path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _unpacked(path: Path, limit: int) -> bytes:
    import gzip
    import zlib

    limit = min(limit, max(limits.GZIP_BYTES, limits.GZIP_RATIO * path.stat().st_size))
    pieces, size = [], 0
    try:
        with gzip.open(path) as stream:
            while piece := stream.read(_PIECE):
                pieces.append(piece)
                if (size := size + len(piece)) > limit:
                    raise InputError(f"{path}: unpacks past the limit of {limit:,} bytes")
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: is not a whole gzip file ({error})") from None
    return b"".join(pieces)


def is_blank(path: Path) -> bool:
    return path.is_file() and path.stat().st_size < _SMALL and not read_text(path).strip()


def read_text(path: Path, limit: int = limits.FILE_BYTES) -> str:
    """The text of a file in one of the encodings that Excel and Notepad save."""
    from charset_normalizer import from_bytes

    # With next to nothing to score, valid UTF-8 wins. By its score, "°C" would be Windows-1252.
    found = from_bytes(
        read_bytes(path, limit),
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=100,
        language_threshold=2,
        preemptive_behaviour=False,
    ).best()
    if found is None:
        raise InputError(f"{path}: is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8")
    return str(found).replace("\r\n", "\n").replace("\r", "\n")
