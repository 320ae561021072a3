"""Where the shipped rule files are: inside an installed package, or at the top of a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
_ROOT = _PACKAGE / "rules" if (_PACKAGE / "rules").is_dir() else _PACKAGE.parents[1]

ENCODINGS = _ROOT / "encodings"
LOGIC = _ROOT / "logic"
