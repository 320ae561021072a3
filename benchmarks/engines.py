"""The abduction engines side by side, from predictions in memory to an answer.

    python benchmarks/engines.py DATA [--only weather voc large] [--patience SECONDS]

DATA holds instances/weather.lp, weather_flipped.lp and voc.lp. Times are CPU seconds, CBC's child
process included. ASP also settles the tie order; the IPs stop as soon as Pred is proven.
"""

import argparse
import resource
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from pathlib import Path

import clingo
import numpy as np

from abduce.engines import Answer, Problem, ip, solve
from abduce.engines.groups import group
from abduce.engines.solving import checked

INSTANCES = {
    "weather": [("weather", "0.005"), ("weather_flipped", "0.05"), ("weather_flipped", "0.1")],
    "voc": [("voc", "0.02"), ("voc", "0.05")],
}


def from_columns(model: np.ndarray, label: np.ndarray, where: np.ndarray, delta: str) -> Problem:
    models, model = np.unique(model, return_inverse=True)
    classes, label = np.unique(label, return_inverse=True)
    survives = np.ones((len(model), 1), bool)
    names = tuple(models.tolist()), tuple(classes.tolist())
    return Problem(*names, model, label, where, survives, Fraction(delta))


def read_instance(path: Path, delta: str) -> Problem:
    control = clingo.Control()
    control.load(str(path))
    control.ground([("base", [])])
    atoms = [atom.symbol.arguments for atom in control.symbolic_atoms.by_signature("predicts", 3)]
    rows = [(model.string, label.string, where.number) for model, label, where in atoms]
    return from_columns(*map(np.array, zip(*rows, strict=True)), delta)


def simulate(
    errors: str, delta: str, classes: int = 80, models: int = 8, objects: int = 100_000
) -> Problem:
    """Detectors of uneven skill, on classes of uneven frequency and objects of uneven difficulty.

    With `shared` errors, 12% of objects resemble a neighbouring class, and 1% of all labels are
    random. With `independent` errors, 2% to 30% of a model's labels for a class are random.
    `equal` is `independent` with equally frequent classes, and models equal on average.
    """
    random = np.random.default_rng(1)
    decay, spread = (0, 0) if errors == "equal" else (0.8, 0.5)
    frequency = 1 / np.arange(1, classes + 1) ** decay
    truth = random.choice(classes, objects, p=frequency / frequency.sum())
    skill = random.normal(1, spread, (models, 1)) + random.normal(0, 0.5, (models, classes))
    ease = random.normal(0, 1.5, objects)
    model, where = np.nonzero(random.logistic(size=(models, objects)) < skill[:, truth] + ease)
    label = truth[where]
    if errors == "shared":
        lookalike = (truth + random.choice([-2, -1, 1, 2], objects)) % classes
        fooled = random.random(len(model)) < random.uniform(0.1, 0.5, skill.shape)[model, label]
        label = np.where(fooled & (random.random(objects) < 0.12)[where], lookalike[where], label)
        wrong = random.random(len(model)) < 0.01
    else:
        wrong = random.random(len(model)) < random.uniform(0.02, 0.3, skill.shape)[model, label]
    label = np.where(wrong, random.integers(classes, size=len(model)), label)
    return from_columns(model.astype(str), label.astype(str), where, delta)


def cpu_seconds() -> float:
    usage = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(used.ru_utime + used.ru_stime for used in usage)


def timed(run: Callable[[], Answer]) -> tuple[Answer, float]:
    """The median of five runs, or of as many as start within three seconds."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < 3:
        start = cpu_seconds()
        answer = run()
        times.append(cpu_seconds() - start)
    return answer, float(np.median(times))


def by_ip(problem: Problem, backend: ip.Backend, merge: bool, patience: float) -> Answer:
    return checked(problem, ip.search(group(problem, merge), patience, backend, ties=False))


def compare_exact(data: Path, cases: list[tuple[str, str]], patience: float) -> None:
    print("| instance | δ | optimum | HS | ASP | grouped IP, HiGHS | per-object IP, CBC |")
    print("| --- " * 7 + "|")
    for name, delta in cases:
        problem = read_instance(data / "instances" / f"{name}.lp", delta)
        answer, seconds = timed(partial(solve, problem))
        cells = [name, delta, answer.pred, solve(problem, "hs").pred, f"{seconds:.3f} s"]
        for other, slower in (
            timed(partial(by_ip, problem, "highs", True, patience)),
            timed(partial(by_ip, problem, "cbc", False, patience)),
        ):
            assert other.bound is not None
            if answer.status != "optimal" or not other.pred <= answer.pred <= other.bound:
                raise SystemExit(f"{name} at δ = {delta}: ASP gave {answer}, but the IP {other}")
            over = "" if other.status == "optimal" else "over "
            cells.append(f"{over}{slower:.2f} s ({slower / seconds:,.0f}×)")
        print("|", " | ".join(map(str, cells)), "|", flush=True)
    print()


def compare_large() -> None:
    print("| errors | Con / Pred of all | δ | HS | ASP | bound | gap | status | time |")
    print("| --- " * 9 + "|")
    for errors in ("shared", "independent", "equal"):
        for delta in ("0.02", "0.05"):
            problem = simulate(errors, delta)
            groups = group(problem)
            answer, seconds = timed(partial(solve, problem))
            assert answer.bound is not None
            print(
                f"| {errors} | {groups.clashes.sum() / groups.size.sum():.2f} | {delta} "
                f"| {solve(problem, 'hs').pred} | {answer.pred} | {answer.bound} "
                f"| {1 - answer.pred / answer.bound:.2%} | {answer.status} | {seconds:.1f} s |",
                flush=True,
            )


def main() -> None:
    parts = [*INSTANCES, "large"]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--patience", type=float, default=300, help="seconds for each IP")
    arguments = parser.parse_args()
    if cases := [case for part in arguments.only for case in INSTANCES.get(part, [])]:
        compare_exact(arguments.data, cases, arguments.patience)
    if "large" in arguments.only:
        compare_large()


if __name__ == "__main__":
    main()
