"""Random fusion programs with users' rules, and stock clingo's atoms for them."""

import random

import clingo

from abduce.fusion.reasoning import Rules, deduce, stock_domain
from abduce.program import relations
from abduce.program.language.source import Source
from abduce.program.language.terms import fact, term
from abduce.pyreason_engine.engine import ALL

NAMES = [
    "Car",
    "car",
    "traffic light",
    "traffic-light",
    "vélo",
    "velo",
    '12" pipe',
    "a).b(",
    "forall",
    "7",
    "猫",
    "犬",
    "a\\b\nc",
    "x <- y:[0,1]",
]

USER_RULES = [
    "error(M,C,O) :- score(M,C,O,S), S < {number}.",
    "error({model},C,O) :- score({model},C,O,S), {number} <= S <= {number} + 200.",
    "error(M,{a},O) :- predicts(M,{a},O), not detects(_,{b},O), not on(O,road).",
    "error(M,C,O) :- predicts(M,C,O), size(O,W,H), W > 1500, H <= -3.",
    "error(M,C,O) :- predicts(M,C,O), size(O,_,_), on(O,R), banned(C,R). banned({a},verge).",
    "low(M,{number}) :- model(M). error(M,C,O) :- score(M,C,O,S), low(M,L), S < L/2.",
    "error(M,C,O) :- predicts(M,C,O), image(O,I), night(I). night(1).",
    "error(M,C,O) :- predicts(M,C,O), tag(O,T), T * 2 > 3.",
    "backed(M,C,O) :- detects(M,C,O), detects(N,C,O), N != M.\n"
    "lone(M,C,O) :- detects(M,C,O), not backed(M,C,O).\n"
    "safe(O) :- detects(M,C,O), not lone(M,C,O).\n"
    "error_at(M,C,O,100) :- predicts(M,C,O), not safe(O).",
    "predicts({model},{b},O) :- score({model},{a},O,S), S >= {number}, not detects({model},{b},O).",
    "error(M,C,O) :- predicts(M,C,O), error(N,C,O), N < M.",
    "error(M,C,O) :- predicts(M,C,O), overlap(O,P,S), S > {number}, predicts(_,{a},P), O != P.",
    "error(M,{a},O) :- predicts(M,{a},O), inside(P,O), not on(P,road).",
    "error(M,{b},O) :- predicts(M,{b},O), overlap(O,P,_), not inside(P,O), not inside(O,P).",
    "far(O) :- on(O,verge). far(O) :- inside(O,P), far(P).\n"
    "error(M,C,O) :- predicts(M,C,O), not far(O), C = {a}.",
    "incompatible({a},O,{b},P) :- overlap(O,P,S), S >= 300.",
    "incompatible({a},P,{a},O) :- inside(O,P), O < P.",
    "incompatible(C,O,C,P) :- class(C), overlap(P,O,S), S < 800, O >= P.",
    "conflict({a},O,{b},P) :- assign({a},O), assign({b},P), inside(O,P).",
    "assign({b},O) :- assign({a},O), on(O,road).",
    "predicts(M,C,O) :- detects(M,_,O), never_stated(M,O,C).",
    "coexist({a},{b}).",
    "is_a({a},{b}).",
    "error({model},{a},3). predicts({model},{b},extra(1)).",
]


def random_case(seed):
    """The text of a program, and a hypothesis for it."""
    rng = random.Random(seed)
    models, classes = rng.sample(NAMES, 3), rng.sample(NAMES, 3)
    pairs = [(model, name) for model in models for name in classes]
    objects = range(7, 13) if seed % 2 else range(6)

    def number():
        return rng.choice([0, 299, 300, 301, 640, 641, 999, 1000])

    lines = [*(fact("model", m) for m in models), *(fact("class", c) for c in classes)]
    lines.append("predicts(M,C,O) :- detects(M,C,O).")
    for pair in pairs:
        key = ",".join(map(term, pair))
        for epsilon in (50, 100):
            lines.append(
                f"error_at({key},O,{epsilon}) :- error_score({key},O,S), S >= {max(number(), 301)}."
            )
        for item in objects:
            if rng.random() < 0.45:
                lines.append(fact("detects", *pair, item))
                lines += [fact(name, *pair, item, number()) for name in ("score", "error_score")]
    for item in objects:
        lines.append(f"on({item},{rng.choice(['road', 'verge'])}).")
        lines.append(fact("size", item, rng.choice([9, 1500, 1501, 10**9]), rng.randint(-4, -2)))
        lines.append(fact("image", item, rng.randrange(3)))
        lines += [fact("tag", item, tag) for tag in rng.sample(range(3), 1 + (item == objects[0]))]
        for other in objects:
            lines += [fact("overlap", item, other, number())] * (rng.random() < 0.3)
            lines += [fact("inside", item, other)] * (rng.random() < 0.2)
    for rule in (USER_RULES[seed % len(USER_RULES)], *rng.sample(USER_RULES, rng.randrange(3))):
        a, b = map(term, rng.sample(classes, 2))
        lines.append(rule.format(model=term(rng.choice(models)), a=a, b=b, number=number()))
    accepted = {pair: rng.choice([50, 100]) for pair in pairs if rng.random() < 0.85}
    return "\n".join(lines), accepted


def under(text, accepted):
    """The program as abduce holds it, under this hypothesis."""
    deduction = deduce(Rules([Source("mine.lp", text), *stock_domain()]), {}, (50, 100))
    return deduction.given({"accept_at/3": relations.read_one("accept_at/3", _stated(accepted))})


def by_clingo(text, accepted):
    control = clingo.Control(["--warn=none"])
    control.add(
        "\n".join(
            [
                text,
                "epsilon(50; 100).",
                _stated(accepted),
                *(source.text for source in stock_domain()),
            ]
        )
    )
    control.ground([("base", [])])
    with control.solve(yield_=True) as models:
        symbols = models.model().symbols(atoms=True)
    return {f"{atom}." for atom in symbols if f"{atom.name}/{len(atom.arguments)}" in ALL}


def as_text(derived):
    return {line for p, table in derived.items() for line in relations.write(p, table).splitlines()}


def _stated(accepted):
    return " ".join(fact("accept_at", *pair, epsilon) for pair, epsilon in accepted.items())
