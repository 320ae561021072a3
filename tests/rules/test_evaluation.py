"""Running rules on arrays derives exactly what clingo derives from the whole program."""

import pickle
import random
import re

import numpy as np
import pytest

from abduce.program import driver, relations
from abduce.program.driver import Source, ground
from abduce.program.grounding.database import Database
from abduce.program.grounding.deriving import CompiledRule
from abduce.program.grounding.values import NeedsClingo
from abduce.program.language.analysis import Program
from abduce.program.relations import Names

MODELS = ["fog", "Rain", 'a).b("']
CLASSES = ["vélo", "car", "12 pipe"]

# Each N becomes a small number, and each rule is used several times.
RULES = """
low(M,C,O) :- score(M,C,O,S), S < N.
low("fog","car",O) :- score("fog","car",O,S), S >= N.
low("Rain","vélo",O) :- score("Rain","vélo",O,S), N < S <= 7.
low(M,C,N) :- score(M,C,N,_).
low(M,C,O) :- score(M,C,O,S), size(O,A), A > N, not S > A.
low(M,C,O) :- score(M,C,O,_), O \\ 5 = N.
cut("fog","car",N). cut("Rain","car",N). cut("fog","vélo",N). cut(M,"12 pipe",N) :- model(M).
above(M,C,O,T) :- score(M,C,O,S), cut(M,C,T), S >= T.
at(M,O) :- score(M,C,O,S), cut(M,C,T), T = S.
band(M,C,O,B) :- score(M,C,O,S), B = #count { T : cut(M,C,T), S > T }.
clears(M,C,O) :- score(M,C,O,S), S > T : cut(M,C,T).
alone(M,C,O) :- score(M,C,O,_), not score(Other,C,O,_) : model(Other), Other != M.
rival(C,O) :- score(_,C,O,S), score(_,D,O,V), C < D, S + N > V.
beaten(M,C,O) :- score(M,C,O,S), score(_,D,O,V), (V,D) > (S,C).
beaten(M,C,O) :- score(M,C,O,S), score(M,_,O,V), S < V.
total(C,O,W) :- score(_,C,O,_), W = #sum { S,M : score(M,C,O,S), not low(M,C,O); -N,prior }.
best(C,O) :- total(C,O,W), W = #max { V : total(_,O,V) }, W > N.
strong(C,O) :- score(_,C,O,_), size(O,A), #sum { S,M : score(M,C,O,S) } >= A.
strong(C,O) :- score(_,C,O,_), N < #sum { S : score(M,C,O,S), not low(M,C,O); -A,own : size(O,A) }.
strong(C,O) :- score(_,C,O,_), not #sum { S,M : score(M,C,O,S) } > N.
strong(C,O) :- score(_,C,O,_), #sum { S,M,P : score(M,C,O,S), near(O,P) } > 9.
enough(C,O) :- score(_,C,O,_), size(O,A), #sum { S,M : score(M,C,O,S) } > A.
enough(C,O) :- score(_,C,O,_), #sum { -S,M : score(M,C,O,S) } >= -N.
enough(C,O) :- score(_,C,O,_), N <= #sum { S,M : score(M,C,O,S) } <= 9.
ahead(O,P) :- near(O,P), #sum { S,M,C,1 : score(M,C,O,S); -S,M,C,2 : score(M,C,P,S) } > 0.
ahead(O,P) :- near(O,P), #sum { S,M,C : score(M,C,O,S); -A : size(P,A) } >= N.
both(O,P) :- near(O,P), #sum { S,M,C,1 : score(M,C,O,S); S,M,C,1 : score(M,C,P,S) } > 9.
both(O,P) :- near(O,P), #sum { X,"a" : signed(O,X); -X,"a" : signed(P,X) } > N.
once(C,O) :- score(_,C,O,_), #sum { S : score(M,C,O,S) } > N.
once(C,O) :- score(_,C,O,_), #sum { S,M : score(M,_,O,S) } > 9.
each(M,O) :- size(O,A), score(M,_,_,_), #sum { S,M,C : score(M,C,O,S) } > A.
signed(O,-A) :- size(O,A). signed(O,N) :- near(O,_). signed(O,word) :- near(_,O).
net(O) :- size(O,_), #sum { X : signed(O,X) } >= 0.
gross(O) :- size(O,_), #sum+ { X : signed(O,X) } > N.
heavy(O,X) :- size(O,_), mixed(X), #sum { S,M,C : score(M,C,O,S) } >= X.
crowded(O) :- size(O,_), 2 { near(O,P); near(P,O) }.
twice(O,P) :- near(O,P), 2 { crowded(O); crowded(P) }.
seen(O) :- size(O,_), 2 { score(_,_,O,_) }.
inside(O,P) :- near(O,P), size(O,A), size(P,B), A < B.
inside(O,O) :- near(O,O).
reach(O,P) :- inside(O,P).
reach(O,Q) :- reach(O,P), near(P,Q), P < Q.
following(O) :- size(O,_), size(O+N,_).
before(O) :- size(O+N,3).
lonely(O) :- size(O,_), not near(O,_), not near(_,O).
apart(O,P) :- lonely(O), lonely(P), O < P.
tagged(f(O,C),(M,-N)) :- low(M,C,O), not not crowded(O).
untagged(O) :- tagged(f(O,"car"),_).
nested(nested(O)) :- lonely(O).
spread(O,1..2;O,limit) :- size(O,A), A < limit.
mixed(N). mixed(word). mixed("text"). mixed(#inf). mixed(-N). mixed(2147483647).
under(X,O) :- mixed(X), size(O,A), X < A.
over(O,X) :- size(O,A), mixed(X), A < X, O < N.
ratio(O,(X-N)/(A-2),(X-N)\\(A-2),|A-N|) :- signed(O,X), size(O,A).
least(O,V) :- size(O,A), V = #min { S : score(_,_,O,S); A+N : near(O,_) }.
gap(O,V-A) :- size(O,A), V = #max { S : score(_,"car",O,S) }.
greatest(O,V) :- size(O,_), V = #max { X : signed(O,X) }.
same(O) :- size(O,A), A = #count { M : score(M,_,O,_) }.
mean(C,T/K) :- score(_,C,_,_), T = #sum { S,M,O : score(M,C,O,S) }, K = #count { O : low(_,C,O) }.
halves(O,V) :- size(O,_), V = #sum { 8/S,M,C : score(M,C,O,S); X : signed(O,X) }.
lowest(O,P) :- near(O,P), size(O,A), B >= A : near(O,Q), size(Q,B).
copy(O,P) :- near(O,P). never(O) :- near(O,P), not copy(O,P).
turned(O,P) :- copy(O,P), not near(P,O).
scaled(O,Y) :- size(O,A), Y = X * limit, X = A + 1, not Y = 8, not size(Y,N).
any :- low(_,_,N).
none :- not any.
""".strip().splitlines()


def random_facts(seed, objects):
    draw = np.random.default_rng(seed)
    model, label, where = np.nonzero(draw.random((3, 3, objects)) < 0.25)
    near = np.unique(draw.integers(objects, size=(2, objects // 2)), axis=1)
    return {
        "model/1": (Names(np.arange(3), MODELS),),
        "score/4": (
            Names(model, MODELS),
            Names(label, CLASSES),
            where,
            draw.integers(9, size=len(model)),
        ),
        "size/2": (np.arange(objects), draw.integers(9, size=objects)),
        "near/2": tuple(near),
    }


def random_program(seed):
    draw = random.Random(seed)
    lines = [line for line in RULES for _ in range(draw.choice([0, 1, 1, 3]))]
    text = re.sub(r"\bN\b", lambda _: str(draw.randrange(8)), "\n".join(lines))
    return Program([Source("rules.lp", f"#const limit = 4.\n{text}")])


def atoms_of(database):
    predicates = {*database.program.deriving, *database.program.facts, *database.facts}
    return sorted(database.source("all", predicates, derived=True).text.splitlines())


def whole_program(program, database):
    control = ground([*program.sources, database.source("facts", database.facts)])
    with control.solve(yield_=True) as models:
        return sorted(f"{atom}." for atom in models.model().symbols(shown=True))


@pytest.mark.parametrize("seed", range(12))
def test_arrays_and_clingo_on_the_whole_program_agree(seed):
    program = random_program(seed)
    for scene, objects in enumerate([30, 4, 60, 1]):  # Later scenes meet what was compiled.
        database = Database(program, random_facts([seed, scene], objects))
        assert atoms_of(database) == whole_program(program, database)


def test_they_agree_on_a_scene_large_enough_for_other_indexes():
    program = random_program(1)
    database = Database(program, random_facts(0, 400))
    assert atoms_of(database) == whole_program(program, database)


def test_they_agree_when_every_rule_goes_to_clingo(monkeypatch):
    def refuse(*_):
        raise NeedsClingo

    monkeypatch.setattr(CompiledRule, "derive", refuse)
    program = random_program(2)
    database = Database(program, random_facts(2, 30))
    assert atoms_of(database) == whole_program(program, database)


@pytest.fixture
def texts(monkeypatch):
    """What clingo is given."""
    texts, derive = [], driver.derive
    monkeypatch.setattr(driver, "derive", lambda text, limit: texts.append(text) or derive(text))
    return texts


def test_clingo_gets_only_the_facts_that_fit_a_rule(texts):
    facts = random_facts(0, 5000)
    program = Program([Source("rules.lp", "seen(N) :- N = { score(M,C,7,S) }.")])
    assert Database(program, facts)["seen/1"].tolist() == [[(facts["score/4"][2] == 7).sum()]]
    assert len("".join(texts).splitlines()) < 12


def test_joins_arithmetic_and_sums_need_no_call_to_clingo(texts):
    facts = random_facts(0, 5000)
    rule = "big(O) :- size(O,A), not near(O,O), #sum { 2*S,M,C : score(M,C,O,S) } >= 2*A."
    _, _, where, score = facts["score/4"]
    big = np.bincount(where, score, 5000) >= facts["size/2"][1]
    big[[one for one, other in zip(*facts["near/2"], strict=True) if one == other]] = False
    found = Database(Program([Source("rules.lp", rule)]), facts)["big/1"][0]
    assert sorted(found) == np.flatnonzero(big).tolist()
    assert not texts


def test_only_what_leads_to_the_wanted_atoms_is_measured():
    def dear():
        raise AssertionError("measured")

    text = "#defined rare/1. a(O) :- size(O,1). a(O) :- dear(O), rare(O). b(O) :- dear(O)."
    facts = {"size/2": ([7, 8], [1, 2]), "dear/1": dear}
    assert Database(Program([Source("r.lp", text)]), facts).table("a", int)[0].tolist() == [7]


def test_a_long_chain_of_rules():
    text = "p0(1).\n" + "".join(f"p{n + 1}(X) :- p{n}(X).\n" for n in range(400))
    assert Database(Program([Source("r.lp", text)]), {})["p400/1"].tolist() == [[1]]


def test_a_program_can_be_sent_to_another_process():
    program, facts = random_program(1), random_facts(1, 10)
    copy = pickle.loads(pickle.dumps(program))
    assert atoms_of(Database(copy, facts)) == atoms_of(Database(program, facts))


@pytest.mark.parametrize("count", [100, 1000])
def test_matching_values_that_span_the_whole_range(count):
    draw = np.random.default_rng(0)
    right = draw.choice([-(2**31) + 1, 0, 2**31 - 1, relations.code('"x"')], size=(5, count))
    left = np.concatenate([right[:, :50], np.ones((5, 1), int)], axis=1)
    found, _ = relations.match(left, right)
    assert found[-1] == -1
    assert (right[:, found[:-1]] == left[:, :-1]).all()
    assert relations.union([right]).shape == np.unique(right, axis=1).shape
