"""Run PyReason on an export: python run.py [FOLDER...]

Reads rules/*.txt and facts.csv. Writes derived.lp, with the predicts, error, assign and conflict
atoms under their ASP names, and PyReason's rule trace as trace_nodes.csv and trace_edges.csv.
It needs PyReason and not abduce.
"""

import argparse
import contextlib
import csv
import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

FORMAT = 1


def load(pyreason: Any, folder: Path) -> int:
    """Add the rules and facts, each named by its file and line. Returns the last time step."""
    last = 0
    for file in sorted(folder.glob("rules/*.txt")):
        for number, line in enumerate(file.read_text(encoding="utf-8-sig").split("\n"), 1):
            if (text := line.strip()) and not text.startswith("#"):
                with _placed(file, number):
                    if re.search(r"\)\s*(<|>|==|!=)(?!-)", text):
                        raise ValueError("PyReason ignores a comparison; write p(x):[0.6,1]")
                    rule = pyreason.Rule(text, f"{file.name}:{number}")
                pyreason.add_rule(rule)
                # Any type but int would make numba compile the reasoner again.
                last = max(last, int(rule.rule.get_delta()))
                for negated in re.findall(r"~\s*([\w.-]+)", text.partition("<-")[2]):
                    pyreason.add_closed_world_predicate(negated)
    with (folder / "facts.csv").open(encoding="utf-8-sig", newline="") as stream:
        for number, row in enumerate(csv.reader(stream), 1):
            if any(row):
                with _placed(folder / "facts.csv", number):
                    pyreason.add_fact(pyreason.Fact(row[0], f"facts.csv:{number}"))
    return last


@contextlib.contextmanager
def _placed(file: Path, line: int) -> Iterator[None]:
    try:
        yield
    except (ValueError, IndexError) as error:
        raise ValueError(f"{file}:{line}: {error}") from None


def derived(interpretation: Any, names: dict[str, Any]) -> Iterator[str]:
    """The true atoms of the labels that names.json lists."""
    bounds = {}
    for trace in (interpretation.rule_trace_node, interpretation.rule_trace_edge):
        for _, _, subject, label, bound, *_ in trace:
            if (word := label.get_value()) in names["labels"]:
                bounds[word, subject] = bound
    for (word, subject), bound in bounds.items():
        if bound.lower == 1:
            ends = [subject] * 2 if isinstance(subject, str) else subject
            predicate, *arguments = names["labels"][word]
            terms = (
                names["nodes"].get(ends[a], f'"{ends[a]}"') if isinstance(a, int) else a
                for a in arguments
            )
            yield f"{predicate}({','.join(terms)}).\n"


def reason(folder: Path, trace: bool) -> None:
    names = json.loads((folder / "names.json").read_text(encoding="utf-8"))
    if names.get("format") != FORMAT:
        raise ValueError(f"{folder}: is not an export of format {FORMAT}")
    import pyreason

    pyreason.reset()
    pyreason.settings.verbose = False
    pyreason.settings.persistent = True
    pyreason.settings.atom_trace = trace
    steps = load(pyreason, folder)
    with contextlib.redirect_stdout(io.StringIO()):
        interpretation = pyreason.reason(timesteps=steps)
    atoms = "".join(sorted(derived(interpretation, names)))
    (folder / "derived.lp").write_text(atoms, encoding="utf-8", newline="")
    if trace:
        for name, table in zip(
            ("nodes", "edges"), pyreason.get_rule_trace(interpretation), strict=True
        ):
            table.to_csv(folder / f"trace_{name}.csv", index=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, default=[Path(__file__).parent])
    parser.add_argument("--no-trace", action="store_true", help="faster: write derived.lp only")
    args = parser.parse_args()
    try:
        for folder in args.folders:
            reason(folder, not args.no_trace)
    except (ValueError, OSError) as error:
        parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    main()
