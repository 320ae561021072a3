"""The one gate for writing. docs/outputs.md states its rule.

Write through `replacing_file`, `replacing_folder` or `write_text`, and the rule is kept. `plan`
applies the same checks before the work that leads to an output.
"""

from abduce.support.outputs.gate import (
    command,
    plan,
    remove,
    replacing_file,
    replacing_folder,
    together,
    write_text,
)
from abduce.support.outputs.kinds import FILE, PAGE, Folder, OutputKind
from abduce.support.outputs.marks import is_marked, is_own
from abduce.support.outputs.streams import is_stream

__all__ = [
    "FILE",
    "PAGE",
    "Folder",
    "OutputKind",
    "command",
    "is_marked",
    "is_own",
    "is_stream",
    "plan",
    "remove",
    "replacing_file",
    "replacing_folder",
    "together",
    "write_text",
]
