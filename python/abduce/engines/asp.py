"""The ASP engine: clingo's optimisation over the grouped encoding."""

import clingo
import numpy as np

from abduce.engines import hs
from abduce.engines.budget import budget_fact
from abduce.engines.groups import Groups
from abduce.engines.search import Best, Limit
from abduce.resources import ENCODINGS


def search(groups: Groups, seconds: float | None = None) -> Best:
    best, limit = Best(groups), Limit(seconds, 100_000)
    best.offer(hs.greedy(groups))
    classes = len(groups.options)
    facts = [budget_fact(groups.delta, int(groups.size.sum()), int(groups.clashes.sum()))]
    facts += [f"option({m * classes + c},{e})." for c, m, e in np.argwhere(groups.options).tolist()]
    facts += [f"required({m * classes + c})." for c, m in np.argwhere(groups.required).tolist()]
    facts += [f"size({g},{w})." for g, w in enumerate(groups.size.tolist())]
    facts += [
        f"supports({m * classes + groups.label[g]},{e},{g})."
        for g, m, e in np.argwhere(groups.support).tolist()
    ]
    facts += [
        f"clashes({a},{b},{w})."
        for a, b, w in zip(groups.first, groups.second, groups.clashes, strict=True)
    ]
    facts += [f"cover({n})." for n in range(len(groups.covers))]
    facts += [f"covers({g},{n})." for n, cover in enumerate(groups.covers) for g in cover]
    work = [] if seconds is not None else [f"--solve-limit={int(limit.work)}"]
    control = clingo.Control(["--warn=none", "--configuration=trendy", "0", *work])
    control.add((ENCODINGS / "fusion" / "grouped.lp").read_text("utf-8") + "".join(facts))
    control.ground([("base", [])])

    def found(model: clingo.Model) -> None:
        choice = np.zeros_like(groups.options)
        for atom in model.symbols(shown=True):
            pair, epsilon = (argument.number for argument in atom.arguments)
            choice[pair % classes, pair // classes, epsilon] = True
        best.offer(choice)

    with control.solve(on_model=found, async_=True) as handle:
        if not handle.wait(limit.seconds):
            handle.cancel()
        if handle.get().exhausted:
            best.tighten(-1)
    return best
