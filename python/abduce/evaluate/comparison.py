"""What `abduce evaluate` reports: every method on every scene, under each protocol."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from statistics import fmean

import numpy as np

from abduce.evaluate import PROTOCOLS
from abduce.evaluate.accounts import describe_accounts, rule_accounts
from abduce.evaluate.baselines import ceilings
from abduce.evaluate.judged import Judged
from abduce.evaluate.methods import SOLVERS, Contest, Result
from abduce.evaluate.metrics import confusion
from abduce.evaluate.mistakes import describe_mistakes, mistakes
from abduce.evaluate.protocol import Trial
from abduce.evaluate.records import Record, as_text, grouped, means, pivot
from abduce.fusion.measure.evidence import Method
from abduce.scene.data import Scene
from abduce.scene.parts import targets_of
from abduce.support.progress import progress

FORMAT = 1
_FIGURES = ("precision", "recall", "f1", "accuracy", "ap50", "best_f1")
_WIDEST_MATRIX = 20


def compare(
    contest: Contest, scenes: Mapping[str, Scene], protocols: Sequence[str] = tuple(PROTOCOLS)
) -> Record:
    """The report, as plain data. The scenes share their classes."""
    report: Record = {
        "format": FORMAT,
        "protocols": {name: PROTOCOLS[name] for name in protocols},
        "classes": list(next(iter(scenes.values())).classes),
        "ceilings": {name: asdict(ceilings(scene)) for name, scene in scenes.items()},
        "results": [],
        "mistakes": None,
    }
    for protocol, name in progress([(p, name) for p in protocols for name in scenes], "scoring"):
        for result in contest.results(Trial.under(protocol, scenes[name])):
            report["results"].append(_entry(result, protocol, name, scenes[name]))
            if result.fused and (result.method, protocol) == ("default", "deployment"):
                found = mistakes(Judged(result.fused, name * (len(scenes) > 1)))
                earlier = report["mistakes"] or {kind: [] for kind in found}
                report["mistakes"] = {kind: earlier[kind] + found[kind] for kind in found}
    report["rules"] = []
    if methods := [m for m in contest.methods if m in ("default", *SOLVERS)]:
        method: Method = "default" if "default" in methods else "paper"
        named = scenes if len(scenes) > 1 else {"": next(iter(scenes.values()))}
        report["rules"] = rule_accounts(contest.fuser, named, contest.rules, method, contest.solve)
    return report


def _entry(result: Result, protocol: str, name: str, scene: Scene) -> Record:
    output, targets = result.output, targets_of(scene)
    return {
        "protocol": protocol,
        "scene": name,
        "method": result.method,
        **asdict(result.scores),
        "status": result.status,
        "confusion": output and confusion(output, targets, len(scene.classes)).tolist(),
    }


def describe(report: Record, shown: int = 5) -> str:
    """`shown` objects are listed of each kind."""
    sections = list(_sections(report))
    sections += [describe_mistakes(report["mistakes"], shown)] if report["mistakes"] else []
    sections += [describe_accounts(report["rules"], shown)] if report["rules"] else []
    return "\n\n".join(sections)


def _sections(report: Record) -> Iterator[str]:
    scenes = report["ceilings"]
    for protocol, records in grouped(report["results"], "protocol").items():
        yield f"Protocol {protocol}: {PROTOCOLS[protocol]}."
        yield as_text(
            means(records, "method", _FIGURES),
            f"mean of {len(scenes)} scenes" if len(scenes) > 1 else "",
        )
        if len(scenes) > 1:
            yield as_text(pivot(records, "method", "scene", "f1"), "f1 by scene")
    yield "best_f1 is F1 at the best score threshold, chosen with the truth."
    coverage, recall, f1 = (
        fmean(limits[name] for limits in scenes.values())
        for name in ("coverage", "oracle_recall", "oracle_f1")
    )
    yield (
        "Ceilings for methods that only select among the predictions: "
        f"coverage {coverage:.3f}, oracle recall {recall:.3f}, oracle F1 {f1:.3f}."
    )
    yield from _last_matrix(report)


def _last_matrix(report: Record) -> Iterator[str]:
    """The confusion matrix of the first protocol's last method, summed over the scenes."""
    classes, records = report["classes"], [r for r in report["results"] if r["confusion"]]
    if not records or len(classes) > _WIDEST_MATRIX:
        return
    protocol, records = next(iter(grouped(records, "protocol").items()))
    method, records = grouped(records, "method").popitem()
    total = np.sum([record["confusion"] for record in records], axis=0).tolist()
    columns = [*classes, "(missed)"] if len(classes) <= 8 else [*range(1, len(total)), "(missed)"]
    names = classes if len(classes) <= 8 else [f"{n} {c}" for n, c in enumerate(classes, 1)]
    grid = {
        name: dict(zip(columns, counts, strict=True))
        for name, counts in zip([*names, "(ghost)"], total, strict=True)
    }
    yield f"Confusion matrix of {method} ({protocol}):\n" + as_text(grid, "true \\ given")
