"""Audit ten imaginary aircraft with the shipped bands: five sound, four wrong, one incomplete.

usage: python examples/audit/run.py [OUTPUT_FOLDER]
"""

import shlex
import sys
from pathlib import Path

from abduce.cli import main as abduce

HERE = Path(__file__).parent


def audit(*options: str | Path) -> None:
    words = ["audit", "check", "aircraft", *map(str, (HERE / "records.csv", *options))]
    print(f"\n$ abduce {shlex.join(words)}", flush=True)
    if status := abduce(words):
        sys.exit(status)


def main() -> None:
    out = Path(sys.argv[1]) if sys.argv[1:] else HERE / "out"
    audit(
        *("-o", out / "verdicts.jsonl", "--report", out / "report.html"),
        *("--repaired", out / "repaired.csv", "--export", out / "clingo"),
    )
    # With its thrust trusted, the business jet's engine count is the best explanation left.
    audit("--rules", HERE / "trust.lp", "-o", out / "trusting.jsonl")


if __name__ == "__main__":
    main()
