"""Speed and memory of `abduce audit check`, and the natural errors that it finds.

    python benchmarks/audit.py DATA [--sizes 1,1000,10000,100000] [--models FOLDER]

DATA holds aircraft/ (fleet.csv, edited.csv, natural_errors.csv, as_published/) and wind_turbines/.
The peer is Fellegi-Holt localisation as it is usually run: one mixed-integer program for each
record that breaks a rule. It gets the same relations, linearised, and gives no repair or cause.
For accuracy, run `abduce audit evaluate`.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

from abduce.audit.check import check
from abduce.audit.fit import fit
from abduce.audit.grading import Grader
from abduce.audit.model import Model
from abduce.audit.reading import read_records
from abduce.audit.records import Records
from abduce.formats.tables import read_table

PEER_RECORDS = 500
WIDEST_CHANGE = 10.0


def audit(*words: object) -> str:
    """Run a command in a process of its own. Its wall time, CPU time and peak memory."""
    command = [sys.executable, "-m", "abduce", "audit", *map(str, words)]
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"abduce audit {words[0]} failed")
    seconds = time.perf_counter() - start, used.ru_utime + used.ru_stime
    return "{:.1f} s wall, {:.1f} s CPU, {:.0f} MB".format(*seconds, used.ru_maxrss / 976.6)


def fellegi_holt(initial: Model, records: Records) -> None:
    grader, size = Grader(initial, records), len(initial.knowledge.fields)
    logarithms, count = initial.knowledge.logarithms, len(initial.knowledge.relations)
    here, (low, high, _) = logarithms(records.values), grader.bands(grader.rows)
    low, high = low[:, :count] - here, high[:, :count] - here
    changed = np.repeat([0, 1], size)
    switches = [
        LinearConstraint(np.hstack([sign * np.eye(size), -WIDEST_CHANGE * np.eye(size)]), ub=0)
        for sign in (1, -1)
    ]
    for row in np.flatnonzero(((low > 0) | (high < 0)).any(axis=1)):
        with np.errstate(invalid="ignore"):
            slopes = (
                logarithms(records.values[row] * (1 + 1e-6 * np.eye(size))) - here[row]
            ) / 1e-6
        used = np.isfinite(slopes).all(axis=0)
        rules = np.pad(slopes.T[used], ((0, 0), (0, size)))
        milp(
            changed,
            integrality=changed,
            bounds=Bounds(np.repeat([-np.inf, 0], size), np.repeat([np.inf, 1], size)),
            constraints=[LinearConstraint(rules, low[row, used], high[row, used]), *switches],
        )


def side_by_side(folder: Path, edited: Path) -> None:
    model = Model.load(folder)
    initial = fit(model.knowledge, model.fleet, trained=False)
    records = read_records(edited, model.knowledge).take(np.arange(PEER_RECORDS))
    for name, work in (
        ("abduce", lambda: check(model, records)),
        ("Fellegi-Holt with HiGHS", lambda: fellegi_holt(initial, records)),
    ):
        start = time.process_time()
        work()
        print(f"{name}: {(time.process_time() - start) / len(records) * 1000:.2f} ms a record")


def natural_errors(listed: Path, source: str, verdicts: Path) -> None:
    table = read_table(listed)
    rows = zip(*map(table.texts, ("source", "record", "field")), strict=True)
    cells = [(record, field) for origin, record, field in rows if origin == source]
    judged = [json.loads(line) for line in verdicts.read_text().splitlines()]
    flagged = {verdict["id"]: verdict for verdict in judged if verdict["verdict"] == "incoherent"}
    print(f"{source}: {len(flagged)} of {len(judged)} records are incoherent")
    for record, field in cells:
        ranks = {s["field"]: s["rank"] for s in flagged.get(record, {"suspects": []})["suspects"]}
        found = f"in explanation {ranks[field]}" if field in ranks else "another field is blamed"
        print(f"  {record}, {field}: {found if record in flagged else 'not flagged'}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--sizes", default="1,1000,10000,100000")
    parser.add_argument("--models", type=Path, help="keep the fitted models here, and reuse them")
    args = parser.parse_args()
    aircraft, turbines = args.data / "aircraft", args.data / "wind_turbines" / "turbine_data.csv"
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        models, table, verdicts = args.models or scratch, scratch / "t.csv", scratch / "v.jsonl"
        for knowledge, fleet in (("aircraft", aircraft / "fleet.csv"), ("wind_turbine", turbines)):
            if not (models / knowledge).exists():
                cost = audit("fit", fleet, "--knowledge", knowledge, "-o", models / knowledge)
                print(f"fit {knowledge}: {cost}", flush=True)

        header, *lines = (aircraft / "edited.csv").read_text().splitlines(keepends=True)
        for size in map(int, args.sizes.split(",")):
            table.write_text(header + "".join(islice(cycle(lines), size)))
            cost = audit("check", models / "aircraft", table, "-o", verdicts)
            print(f"check {size:,} records: {cost}", flush=True)

        workbook = aircraft / "as_published" / "All_Data_v5.xlsx"
        columns = Path(__file__).with_name("audit_columns.toml")
        audit("check", models / "aircraft", workbook, "--columns", columns, "-o", verdicts)
        natural_errors(aircraft / "natural_errors.csv", "enac", verdicts)
        audit("check", models / "wind_turbine", turbines, "-o", verdicts)
        natural_errors(aircraft / "natural_errors.csv", "wind", verdicts)
        side_by_side(models / "aircraft", aircraft / "edited.csv")


if __name__ == "__main__":
    main()
