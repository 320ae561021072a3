"""Awkward programs mean to us what they mean to clingo."""

from fractions import Fraction

import pytest
from clingo import ast

from abduce.fusion.reasoning.files import deduce_files
from abduce.fusion.reasoning.slips import slips
from abduce.program.driver import Source, ground
from abduce.program.grounding.database import Database
from abduce.program.language import parsing
from abduce.program.language.analysis import Program
from abduce.support.errors import InputError

FACTS = r"""
n(-3). n(0). n(1). n(2). n(5). n(8). e(1,2). e(2,5). e(5,1). e(8,8). e(0,-3).
s("a) :- b(",1). s("x, y; z",2). s("% no comment",5). s("{ #sum }: X",8). s("\"$0\\",0). s("",1).
s("not -1..2",2). s("%* open",5). w(car,1). w(bus',2). w(f(car,"1"),5). w((1,),8). w((),0).
"""

STRATIFIED = r"""
p(X) :- s("a) :- b(",X). p(X) :- s("x, y; z",X). p(X) :- s("% no comment",X).
p(S,"; ",": ") :- s(S,X), S != "{ #sum }: X", not s("\"$0\\",X).
p(X,"X") :- n(X), s(S,X), S < "X, not q(X)". p(X,"$1") :- n(X), s(S,X), S < "$0".
p(S) :- s(S,_), #count { X,"a: b; c" : s(S,X); X,"}" : e(X,_), s(S,X) } > 1.
p(X;X+1,1) :- n(X), e(X,(2;5)).
p(X) :- n(X), not e(X,2;X,5).
p(X) :- n(X), #sum { (1;2),Y : e(X,Y;Y,X) } > (2;4).
p(X) :- n(X), e(X,(2;5)) : n(0;1).
p(X..X+2) :- n(X), X < 2. q(X) :- n(X), e(X,1..2). r(X) :- n(X), not n(X+1..X+2).
p(X) :- n(X), X = -3..1. q(X) :- n(X), #count { 1..X } > 3.
p(X) :- n(X), X >= Y : n(Y). q(X) :- n(X), not e(X,Y) : n(Y), Y > X; X != 0.
p(X) :- n(X), #false : e(X,Y), Y > 2. q(X) :- n(X), #true. r(X) :- n(X), not #true.
p(X,T) :- n(X), T = #sum { Y : e(X,Y) }, #max { Z : n(Z), Z < T } > 0, 1 <= { e(_,X); e(X,_) } <= 1.
c(X,C) :- n(X), C = #count { Y : n(Y), Y < X }. p(T) :- T = #sum { C,X : c(X,C) }.
p(X) :- n(X), #inf < { e(X,_) } < #sup. q(X) :- n(X), #min { Y : e(X,Y) } = #sup.
p(X) :- n(X), #count { : e(X,_) } = 1. q(X) :- n(X), #sum { } >= X. r :- #count { : } = 1.
p(X) :- n(X), not 2 <= #sum { Y : e(X,Y) }. q(X) :- n(X), not not 2 < #sum+ { Y : e(X,Y) }.
p(X) :- n(X), #sum { -Y,Y : e(X,Y); --1,one } >= -1. q(X) :- n(X), 2 > #sum { Y : e(X,Y) }.
-p(X) :- n(X), not p(X). p(X) :- e(X,_). q(X) :- -p(X). r(X) :- n(X), not -p(X).
-e(1,1). -a. p(X) :- -e(X,X), -a. -q(1;2). r(N) :- N = #count { X : -q(X) }.
-far(X,Y) :- e(X,Y). -far(X,Z) :- -far(X,Y), e(Y,Z). far(X,Y) :- n(X), n(Y), not -far(X,Y).
#const k = 2. #const m = k*k+1. p(X) :- n(X), X > k, X <= m. q(k). r(X) :- e(k,X).
#const k = 1. #const k = 5. [override] p(X) :- e(k,X). k. q(k,f(k)) :- k.
#const name = "x, y; z". #const pair = (1,2). p(X) :- s(name,X). q(X) :- e(X,Y), (X,Y) = pair.
p(-X,|X|,~X,X**2,X\2,X/2,X&3,X?4,X^1,-2**2,X--1,|-1|,-0,0x10) :- n(X).
p(X) :- w(f(car,_),X). p(X) :- w((_,),X). p(X) :- w((),X). q(-W) :- w(W,X), X < 3.
p(X,Y) :- n(X), n(Y), (X,) < (Y,), (X,(Y,1)) != (1,(2,1)), not X < 0 < Y.
p(X',_Y) :- e(X',_Y). _q(X) :- p(X,_). nota(X) :- _q(X), not not n(X).
p(X) :- n(X), X > 1. p(X) :- n(X), X > -1. p(X) :- n(X), X > - 4, X < -2. q(-1). q(1).
p(X) :- n(X), s("",X), s("",1). p(X) :- n(X), s("x, y; z",X), s("",1).
""".strip().splitlines()

SEARCHING = r"""
1 { a(X) : n(X); b } 2 :- not c.
a; b(X) : n(X), X > 1; not c :- n(1).
1 <= #sum { X,"a: b" : a(X) : n(X); 2 : b } < 4.
{ -a }. not a :- b. 1 < 2 :- b. #true :- b. :- a, -b. :- .
:~ n(X). [X@2,"a",X] :~ . [1] #maximize { X@-1 : n(X) }.
#external a(X) : n(X). [true] #external b. #heuristic a(1) : b. [1@2,sign] #edge (1,2) : b.
#show. #show -a/1. #show f(X,1) : n(X). #project a/1. #project a(1) : b. #defined -a/2.
""".strip().splitlines()


def program_of(text):
    return Program([Source("rules.lp", text)])


@pytest.mark.parametrize("rules", STRATIFIED)
def test_the_evaluator_agrees_with_clingo(rules):
    program = program_of(FACTS + rules)
    assert not program.guessed
    atoms = Database(program, {})
    ours = atoms.source("all", {*program.deriving, *program.facts}, derived=True).text
    control = ground(program.sources)
    with control.solve(yield_=True) as models:
        theirs = [f"{atom}." for atom in models.model().symbols(atoms=True)]
    assert sorted(ours.splitlines()) == sorted(theirs)


@pytest.mark.parametrize("rules", STRATIFIED + SEARCHING)
def test_statements_are_written_back_as_clingo_reads_them(rules):
    def trees(text):
        nodes = []
        ast.parse_string(text.replace("-0,", "0,"), nodes.append)
        return [plain for node in nodes for plain in node.unpool()]

    assert trees(" ".join(s.text for s in program_of(rules).statements)) == trees(rules)


def test_what_a_choice_reads_and_derives():
    (rule,) = program_of("L { a(X) : n(X), not m(X); -b; not c } :- limit(L).").statements
    assert (rule.shape.kind, rule.shape.derives) == ("choice", {"a/1", "-b/0"})
    assert rule.shape.reads == {"n/1", "m/1", "c/0", "limit/1"}


def test_statements_that_differ_in_constants_are_walked_once(monkeypatch):
    walked, shape_of = [], parsing.shape_of
    monkeypatch.setattr(parsing, "shape_of", lambda node: walked.append(node) or shape_of(node))
    text = "".join(f'walked("m{n}",O) :- seen("m{n}",O,S), S >= {n - 9}.\n' for n in range(50))
    assert len({rule.shape for rule in program_of(text).rules}) == len(walked) == 1


def solved(rules, solver="ip"):
    source = Source("rules.lp", f'predicts("a","car",1). predicts("a","car",2).\n{rules}')
    return deduce_files([source]).abduce(Fraction(0), solver)


def test_a_negated_atom_needs_no_positive_one():
    rules = "-real(2). error(M,C,O) :- predicts(M,C,O), -real(O)."
    assert slips(solved(rules).deduction.program, (), (), ()) == []


@pytest.mark.parametrize(
    "rules",
    [
        "-real(2). real(O) :- predicts(_,_,O).",
        "-real(2). real(2) :- -real(2).",
        "-real(2). real(O) :- -real(O). -real(O+1) :- real(O), O < 2.",
    ],
)
def test_an_atom_and_its_classical_negation_clash(rules):
    reasoning = solved(rules)
    assert reasoning.answer.status == "infeasible"
    assert "-real(2) comes from rules.lp:2" in reasoning.clash()


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("a :- &diff { b } < 1.", "theory atoms"),
        ("#show @f(1).", "must not run code"),
        ("#const big = 2000*2000. error(M,C,O) :- predicts(M,C,O), O*big*big > 0.", "32-bit"),
        (":~ accept(M,C), predicts(M,C,O). [O*2000000000,M]", "32-bit"),
    ],
)
def test_refusals(rules, message):
    with pytest.raises(InputError, match=f"rules.lp:2: .*{message}"):
        solved(rules, "asp")
