"""Small random abduction problems, and their answers by brute force in plain Python."""

import itertools
from fractions import Fraction

import numpy as np

from abduce.engines import Problem
from abduce.engines.budget import budget_fact
from abduce.program.driver import Source
from abduce.program.language.terms import fact
from abduce.support.resources import ENCODINGS, LOGIC

DELTAS = ["0", "1/20", "1/10", "1/5", "1/3", "1/2", "0.123456789123", "7"]


def random_problem(seed, *, models=3, classes=3, objects=14, constraints=True, copies=True):
    random = np.random.default_rng(seed)
    epsilons = (0, 50, 100)[: random.choice([1, 1, 2, 3])]
    while (len(epsilons) + 1) ** (models * classes) > 800 and models * classes <= 9:
        models, classes = (
            (models - 1, classes)
            if random.random() < 0.5 and models > 2
            else (models, max(classes - 1, 2))
        )
        if models == classes == 2:
            break
    truth = random.integers(classes, size=objects)
    likely = np.where(np.arange(classes)[:, None] == truth, 0.6, random.uniform(0.05, 0.3))
    model, label, where = np.nonzero(random.random((models, classes, objects)) < likely)
    survives = random.random((len(model), len(epsilons))) < 0.8
    if random.random() < 0.6:
        survives = np.logical_and.accumulate(survives, axis=1)
    extras = {}

    def sometimes(name, value, chance=0.25):
        if random.random() < chance:
            extras[name] = value

    def pairs():
        return frozenset({(int(random.integers(models)), int(random.integers(classes)))})

    exclusive = np.triu(random.random((classes, classes)) < 0.6, 1)
    sometimes("exclusive", exclusive | exclusive.T)
    sometimes("links", random.integers([classes, min(objects, 5)] * 2, size=(12, 4)))
    sometimes("forbidden", pairs())
    if copies:
        sometimes("copies", random.integers(1, 6, size=objects))
    if constraints:
        sometimes("required", pairs())
        sometimes("covered", random.integers(objects, size=3))
    return Problem(
        models=tuple(f"model {number:02}" for number in range(models)),
        classes=tuple(f"class {number:02}" for number in range(classes)),
        model=model,
        label=label,
        object=where,
        survives=survives,
        delta=Fraction(random.choice(DELTAS)),
        epsilons=epsilons,
        **extras,
    )


def valid_hypotheses(problem):
    """Every valid hypothesis as (Pred, Con, accepted), in the tie order."""
    rows = list(
        zip(
            problem.model.tolist(),
            problem.label.tolist(),
            problem.object.tolist(),
            problem.survives.tolist(),
            strict=True,
        )
    )
    pairs = sorted({row[:2] for row in rows} | problem.required)
    atoms = {row[1:3] for row in rows}
    clashes = {frozenset([(a, o), (b, p)]) for a, o, b, p in problem.links.tolist()} | {
        frozenset([(a, o), (b, p)])
        for (a, o), (b, p) in itertools.combinations(atoms, 2)
        if o == p and (problem.exclusive is None or problem.exclusive[a, b])
    }

    def weight(*atoms):
        where = {atom[1] for atom in atoms}
        return 1 if problem.copies is None else int(np.prod(problem.copies[list(where)]))

    atom_weight = {atom: weight(atom) for atom in atoms}
    clash_weight = {clash: weight(*clash) for clash in clashes if len(clash) == 2}
    found = []
    for picks in itertools.product([None, *range(len(problem.epsilons))], repeat=len(pairs)):
        chosen = {pair: pick for pair, pick in zip(pairs, picks, strict=True) if pick is not None}
        held = {(c, o) for m, c, o, alive in rows if (m, c) in chosen and alive[chosen[m, c]]}
        pred = sum(atom_weight[atom] for atom in held)
        conflicts = sum(count for clash, count in clash_weight.items() if clash <= held)
        if (
            conflicts <= problem.delta * pred
            and problem.required <= chosen.keys()
            and problem.forbidden.isdisjoint(chosen)
            and set(problem.covered.tolist()) <= {atom[1] for atom in held}
        ):
            found.append((-pred, conflicts, -len(chosen), list(chosen), list(chosen.values())))
    return [
        (
            -negated,
            conflicts,
            {
                (problem.models[m], problem.classes[c]): problem.epsilons[pick]
                for (m, c), pick in zip(chosen, picks, strict=True)
            },
        )
        for negated, conflicts, _, chosen, picks in sorted(found)
    ]


def per_object_program(problem):
    """The problem, which has no copies, as facts for the shipped per-object rules."""
    models, classes = problem.models, problem.classes
    facts = [fact("class", name) for name in classes]
    facts += [fact("epsilon", epsilon) for epsilon in problem.epsilons]
    for m, c, o, alive in zip(
        problem.model, problem.label, problem.object, problem.survives, strict=True
    ):
        facts.append(fact("predicts", models[m], classes[c], o))
        facts += [
            fact("error_at", models[m], classes[c], o, problem.epsilons[column])
            for column in np.flatnonzero(~alive)
        ]
    if problem.exclusive is not None:
        facts += [
            fact("coexist", classes[a], classes[b]) for a, b in np.argwhere(~problem.exclusive)
        ]
    facts += [fact("incompatible", classes[a], o, classes[b], p) for a, o, b, p in problem.links]
    facts += [fact("always_accept", models[m], classes[c]) for m, c in problem.required]
    facts += [fact("never_accept", models[m], classes[c]) for m, c in problem.forbidden]
    facts += [fact("must_cover", o) for o in problem.covered]
    most = len(problem.model)
    facts.append(budget_fact(problem.delta, most, most * len(classes) + len(problem.links)))
    rules = [ENCODINGS / "fusion" / name for name in ("abduce.lp", "objective.lp")]
    rules += [LOGIC / "fusion" / name for name in ("helper.lp", "domain.lp")]
    return [*map(Source.read, rules), Source("facts.lp", "\n".join(facts))]
