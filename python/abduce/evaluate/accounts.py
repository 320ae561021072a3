"""What each of the user's rules is worth against the truth: a run with it, and one without."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from abduce.evaluate.judged import Judged, entry_text
from abduce.evaluate.records import Record
from abduce.fusion.fused import Fused
from abduce.fusion.fuser import Fuser, RuleFile, as_sources
from abduce.fusion.measure.evidence import Method, Recipe
from abduce.fusion.model.rule_files import KNOWLEDGE, is_users
from abduce.fusion.preparing import prepared
from abduce.fusion.reasoning.definitions import reason_names, word_of
from abduce.fusion.run import Run
from abduce.program.grounding.database import Database
from abduce.program.language.analysis import Program
from abduce.program.language.passages import Passage, passages, without
from abduce.program.language.source import Source, screen
from abduce.program.relations import text_of
from abduce.scene.data import Scene
from abduce.scene.naming import counted
from abduce.support.errors import InputError
from abduce.support.progress import progress

Solve = Callable[[Run], Fused]
Variant = tuple[str, str, Callable[[], Recipe]]
"""A rule's place, its text, and the run without it."""

_FEW_FACTS = 5
"""More facts of one predicate than this, in one file, are judged together."""
_RESAMPLES, _MOST_BLOCKS = 1000, 2000


def rule_accounts(
    fuser: Fuser,
    scenes: Mapping[str, Scene],
    rules: Sequence[RuleFile] = (),
    method: Method = "default",
    solve: Solve = Run.fuse,
    original: Fuser | None = None,
) -> list[Record]:
    """An account for each rule in these files, and in those that the user added to the model.

    A rule that only serves others has none of its own. If `fuser` is an edited copy of the
    `original`, each file that differs has one too.
    """
    variants = [
        *_of_rules(fuser, rules, method, original),
        *_of_files(fuser, rules, method, original),
    ]
    if not variants:
        return []

    def outcomes(recipe: Recipe) -> list[Judged]:
        return [Judged(solve(prepared(recipe, scene)), name) for name, scene in scenes.items()]

    with_all, accounts = outcomes(fuser.recipe(method, rules)), []
    for place, text, recipe in progress(variants, "weighing each rule"):
        try:
            (lacking := recipe()).rules.warned = True  # type: ignore[attr-defined]
            account = _account(with_all, outcomes(lacking))
        except InputError as error:
            account = {"problem": f"the other rules cannot run without it: {error}"}
        accounts.append({"place": place, "rule": text, **account})
    return accounts


def _of_rules(
    fuser: Fuser, rules: Sequence[RuleFile], method: Method, original: Fuser | None
) -> Iterator[Variant]:
    own = {
        path: source
        for path, source in fuser.files_for(method).items()
        if is_users(path) and not path.startswith(KNOWLEDGE)
        if original is None or path not in original.files
    }
    if not (sources := screen([*own.values(), *as_sources(rules)])):
        return
    rest = Fuser(fuser.learned, {p: source for p, source in fuser.files.items() if p not in own})
    program = fuser.rules(method, rules)
    for source in sources:
        for unit in _units(source, program, {source.name for source in sources}):
            files = [without(s, unit) if s is source else s for s in sources]
            files += _refitted(fuser, program, unit)
            more = f" and {counted(len(unit) - 1, 'more fact')}" * (len(unit) > 1)
            text = " ".join(unit[0].text.split()) + more
            yield unit[0].first.place, text, lambda files=files: rest.recipe(method, files)  # type: ignore[misc]


def _refitted(fuser: Fuser, program: Program, unit: Sequence[Passage]) -> list[Source]:
    """If these statements alone give a reason, the other weights as `fit` found them without it."""
    places = {(rule.source, rule.line) for passage in unit for rule in passage.statements}
    names = [((r.source, r.line) in places, name) for r, name in reason_names(program) if r]
    words = {name for here, name in names if here} - {name for here, name in names if not here}
    if len(words) != 1 or not (shifts := fuser.learned.shifts.get(str(*words))):
        return []
    atoms = Database(program, {})
    stated = set(map(text_of, atoms["weight/2"][0].tolist()))
    weights = {text_of(name): weight for name, weight in atoms["learned_weight/2"].T.tolist()}
    lines = (
        f"weight({name}, {weights[name] + shifts[name]})."
        for name in sorted(shifts.keys() & weights.keys() - stated)
    )
    return [Source("the weights without it", "\n".join(lines))]


def _of_files(
    fuser: Fuser, rules: Sequence[RuleFile], method: Method, original: Fuser | None
) -> Iterator[Variant]:
    for path, before in original.files_for(method).items() if original else ():
        if (after := fuser.files.get(path, Source(path, ""))).text != before.text:
            restored = Fuser(fuser.learned, {**fuser.files, path: before})
            yield after.name, "the edits to this file", lambda f=restored: f.recipe(method, rules)  # type: ignore[misc]


def _units(source: Source, program: Program, own: set[str]) -> Iterator[list[Passage]]:
    """The statements whose effect the shipped rules see, alone or as a run of like facts."""
    seen = {"label/2", *(p for r in program.rules if r.source not in own for p in r.shape.reads)}
    reasons = {name for rule, name in reason_names(program) if rule and rule.source in own}
    units, facts = [], defaultdict(list)
    for passage in passages(source):
        shape = passage.first.shape
        if shape.kind in ("const", "defined", "display"):
            continue
        if shape.head and shape.head.predicate == "weight/2":
            if word_of(passage.first.fill(shape.head.arguments[0])) in reasons:
                continue  # It stands or falls with its reason.
        elif shape.head and shape.head.predicate not in seen:
            continue
        if shape.head and not shape.body:
            facts[shape.head.predicate].append(passage)
        else:
            units.append([passage])
    for alike in facts.values():
        units += [alike] if len(alike) > _FEW_FACTS else [[passage] for passage in alike]
    yield from sorted(units, key=lambda unit: unit[0].start)


def _account(with_rule: Sequence[Judged], lacking: Sequence[Judged]) -> Record:
    fixed, broken = [], []
    for now, before in zip(with_rule, lacking, strict=True):
        fixed += [*now.hits_beyond(before, "found"), *before.ghosts_beyond(now, "false, removed")]
        broken += [*before.hits_beyond(now, "lost"), *now.ghosts_beyond(before, "false, added")]
    counts = [np.hstack([judged.by_image() for judged in side]) for side in (with_rule, lacking)]
    blocks = np.arange(counts[0].shape[1]) % _MOST_BLOCKS
    counts = [np.array([np.bincount(blocks, row) for row in side]) for side in counts]
    size = counts[0].shape[1]
    draws = np.random.default_rng(0).multinomial(size, np.full(size, 1 / size), _RESAMPLES).T
    changes = _f1(counts[0] @ draws) - _f1(counts[1] @ draws)
    return {
        "fixed": fixed,
        "broken": broken,
        "f1_change": float(_f1(counts[0].sum(axis=1)) - _f1(counts[1].sum(axis=1))),
        "interval": np.quantile(changes, [0.025, 0.975]).tolist(),
    }


def _f1(counts: np.ndarray) -> np.ndarray:
    hits, labels, objects = counts
    return 2 * hits / np.maximum(labels + objects, 1)


def describe_accounts(accounts: Sequence[Record], shown: int) -> str:
    lines = ["Each rule, against the same run without it (95% intervals, from resampling images):"]
    for account in accounts:
        lines.append(f"{account['place']}: {account['rule']}")
        if "problem" in account:
            lines.append(f"  {account['problem']}")
            continue
        low, high = account["interval"]
        lines.append(
            f"  fixed {len(account['fixed']):,}, broke {len(account['broken']):,}; "
            f"F1 {account['f1_change']:+.4f} ({low:+.4f} to {high:+.4f})"
        )
        for kind in ("fixed", "broken"):
            lines += (f"    {kind}: {entry_text(entry)}" for entry in account[kind][:shown])
    return "\n".join(lines)
