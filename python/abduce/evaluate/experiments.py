"""The paper's experiments. Each is a list of independent jobs that yield flat records."""

import itertools
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from abduce.engines.problem import Solver
from abduce.evaluate import PROTOCOLS
from abduce.evaluate.error_rules import detector_quality, thresholds
from abduce.evaluate.methods import SOLVERS, Contest, Result, judged
from abduce.evaluate.protocol import Trial
from abduce.evaluate.records import Record
from abduce.fusion.measure.evidence import STEPS, Method
from abduce.scene.attack import flip_labels
from abduce.scene.breaking import break_models, faults_for
from abduce.scene.data import Scene
from abduce.scene.parts import subset
from abduce.support.errors import InputError
from abduce.support.progress import progress

Mapper = Callable[..., Iterable[Any]]

EPSILONS = (0.0, 0.01, 0.05, 0.1, 0.2, 0.3, 0.5)
DELTAS = (0.0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0)
SHARES = (0.125, 0.25, 0.5, 1.0)
"""Of a scene's images, for run times."""
_TIMED_DELTAS = ("automatic", 0.01)
"""The automatic budget seldom binds, and then no engine has to search."""
_ATTACKS = {"clean": (0, False), "90% flipped": (0.9, False), "90% forged": (0.9, True)}
_FAULTS = "faults"


@dataclass(frozen=True)
class Study:
    """The settings that all jobs share."""

    contest: Contest
    protocols: Sequence[str] = tuple(PROTOCOLS)
    rates: Sequence[float] = tuple(n / 10 for n in range(10))
    attacked: Sequence[int] = (3,)
    """How many models the attacker holds. Only the attack sweep goes past the first."""
    seeds: int = 3
    forge: bool = False


@dataclass(frozen=True)
class Chart:
    """One table and plot: the mean of `value` by two keys, apart for each value of `panels`."""

    title: str
    value: str
    rows: str
    columns: str
    panels: tuple[str, ...] = ()
    kind: Literal["lines", "log lines", "grid"] = "lines"


@dataclass(frozen=True)
class Experiment:
    axes: Callable[[Study], Mapping[str, Iterable[Any]]]
    """There is a job for each scene and each combination of these keyword arguments."""
    job: Callable[..., Iterable[Record]]
    views: tuple[Chart, ...]


def _record(result: Result) -> Record:
    return {"method": result.method, **asdict(result.scores), "status": result.status}


def _attack(
    study: Study, scene: Scene, protocol: str, attacked: int, rate: float
) -> Iterator[Record]:
    for seed in range(study.seeds if rate else 1):
        struck = flip_labels(scene, rate, models=attacked, forge=study.forge, seed=seed)
        for result in study.contest.results(Trial.under(protocol, struck)):
            yield {"seed": seed, "forged": study.forge, **_record(result)}


def _budget(study: Study, scene: Scene, protocol: str, epsilon: float) -> Iterator[Record]:
    contest, trial = study.contest, Trial.under(protocol, scene)
    for name, method, solver in _fusions(contest):
        prepared = contest.prepare(trial, method)
        for delta in DELTAS:
            fused = replace(contest, epsilon=epsilon, delta=delta).solve(prepared, solver)
            counts = {"pred": fused.answer.pred, "conflicts": fused.answer.conflicts}
            yield {"delta": delta, **_record(judged(name, trial, fused)), **counts}


def _fusions(contest: Contest) -> list[tuple[str, Method, Solver]]:
    """The name, method and solver of each chosen method that fuses."""
    fusions: dict[str, tuple[str, Method, Solver]] = {
        solver: (f"paper: {solver.upper()}+TB", "paper", solver) for solver in SOLVERS
    }
    fusions["default"] = ("default", "default", "asp")
    if chosen := [fusion for key, fusion in fusions.items() if key in contest.methods]:
        return chosen
    raise InputError(f"this experiment needs one of the methods {', '.join(fusions)}")


def _thresholds(study: Study, scene: Scene) -> Iterator[Record]:
    return thresholds(study.contest.prepare(Trial(subset(scene, np.arange(0))), "paper"))


def _under(attack: str, study: Study, scene: Scene, seed: int = 0) -> Scene:
    rate, forge = _ATTACKS[attack]
    return flip_labels(scene, rate, models=study.attacked[0], forge=forge, seed=seed)


def _detectors(study: Study, scene: Scene, protocol: str, attack: str) -> Iterator[Record]:
    trial = Trial.under(protocol, _under(attack, study, scene))
    return detector_quality(study.contest.prepare(trial, "paper"), study.contest.epsilon)


def _runtime(study: Study, scene: Scene, protocol: str, delta: float | str) -> Iterator[Record]:
    """CPU seconds from aligned predictions to decisions. The first pass only warms up."""
    contest = replace(study.contest, delta=None if isinstance(delta, str) else delta)
    for number, share in enumerate((SHARES[0] / 2, *SHARES)):
        part = subset(scene, np.flatnonzero(scene.image < share * len(scene.image_ids)))
        trial = Trial.under(protocol, part)
        for name, method, solver in _fusions(contest):
            start = time.process_time()
            fused = contest.solve(contest.prepare(trial, method), solver=solver)
            labels = len(fused.decisions.label)
            seconds = time.process_time() - start
            if number:
                yield {
                    "method": name,
                    "share": share,
                    "detections": len(trial.scene),
                    "objects": len(np.unique(fused.run.measures.evidence.object)),
                    "labels": labels,
                    "cpu_seconds": seconds,
                    "status": fused.answer.status,
                }


def _ablated(attack: str, study: Study, scene: Scene) -> Iterator[Scene]:
    """The column `faults` takes each kind in turn, in the last third of the models."""
    if attack != _FAULTS:
        seeds = range(1 if attack == "clean" else study.seeds)
        return (_under(attack, study, scene, seed) for seed in seeds)
    broken = scene.models[len(scene.models) - len(scene.models) // 3 :]
    return (break_models(scene, fault, broken) for fault in faults_for(scene) if broken)


def _ablation(study: Study, scene: Scene, attack: str) -> Iterator[Record]:
    contest = study.contest
    variants = {"default": (), **{f"without {step}": (step,) for step in STEPS}}
    for seed, struck in enumerate(_ablated(attack, study, scene)):
        trial = Trial(struck)
        for name, without in {**variants, "without all of these": STEPS}.items():
            fused = contest.solve(contest.prepare(trial, "default", without))
            yield {"seed": seed, **_record(judged(name, trial, fused))}


_SWEEP = Chart("F1 under attack", "f1", "method", "rate", ("protocol", "attacked"))
_QUALITY = Chart("Error rules: F1", "f1", "model", "attack", ("protocol",), "grid")

EXPERIMENTS = {
    "attack": Experiment(
        lambda s: {"protocol": s.protocols, "attacked": s.attacked, "rate": s.rates},
        _attack,
        (_SWEEP, replace(_SWEEP, title="F1 at the best threshold", value="best_f1")),
    ),
    "budget": Experiment(
        lambda s: {"protocol": s.protocols, "epsilon": EPSILONS},
        _budget,
        (Chart("F1", "f1", "epsilon", "delta", ("protocol", "method"), "grid"),),
    ),
    "thresholds": Experiment(
        lambda s: {},
        _thresholds,
        (Chart("Threshold on the error probability", "threshold", "model", "epsilon"),),
    ),
    "detectors": Experiment(
        lambda s: {"protocol": s.protocols, "attack": _ATTACKS},
        _detectors,
        (
            replace(_QUALITY, title="Error rules: precision", value="precision"),
            replace(_QUALITY, title="Error rules: recall", value="recall"),
            _QUALITY,
            replace(_QUALITY, title="Error probability: AUROC", value="auroc"),
            replace(_QUALITY, title="1 − score: AUROC", value="score_auroc"),
        ),
    ),
    "runtime": Experiment(
        lambda s: {
            "protocol": s.protocols,
            "delta": _TIMED_DELTAS if s.contest.delta is None else [float(s.contest.delta)],
        },
        _runtime,
        (
            Chart(
                "CPU seconds",
                "cpu_seconds",
                "method",
                "detections",
                ("protocol", "delta"),
                "log lines",
            ),
        ),
    ),
    "ablation": Experiment(
        lambda s: {"attack": (*_ATTACKS, _FAULTS)},
        _ablation,
        (
            Chart("F1", "f1", "method", "attack", kind="grid"),
            Chart("AP50", "ap50", "method", "attack", kind="grid"),
        ),
    ),
}


def run(name: str, study: Study, scenes: Mapping[str, Scene], mapper: Mapper = map) -> list[Record]:
    """Run an experiment's jobs through `mapper`, which works as `map` does, in any process."""
    if name == "thresholds":  # They are the same on any scene.
        scenes = dict([next(iter(scenes.items()))])
    axes = {"scene": scenes, **EXPERIMENTS[name].axes(study)}
    jobs = [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]
    done = mapper(partial(_work, name, study), [scenes[job["scene"]] for job in jobs], jobs)
    return [record for records in progress(done, name, len(jobs)) for record in records]


def _work(name: str, study: Study, scene: Scene, job: Record) -> list[Record]:
    settings = {key: value for key, value in job.items() if key != "scene"}
    return [job | record for record in EXPERIMENTS[name].job(study, scene, **settings)]
