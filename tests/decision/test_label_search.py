"""Constraints over labels: ours is the answer that stock clingo gives on the whole export."""

import re
import subprocess
import sys

import numpy as np
import pytest

import abduce
from abduce import Detections, InputError
from abduce.cli import main
from abduce.fusion.export import read_answer
from abduce.fusion.summary import summary
from abduce.program.language.source import Source
from abduce.program.solving import independent, optimise
from knowledge_cases import fuse

NESTED = "label(C, O), label(C, P), inside(O, P, S), S >= 500"
HAS = "has(I, C) :- label(C, O), on_image(O, I)."
RULES = {
    "none": "",
    "hard": f":- {NESTED}.",
    "weak": f":~ {NESTED}. [150, O, P]",
    "choice": f"""{{ drop(C, O) : viable(C, O) }} :- inside(O, _, S), S >= 500.
        beaten(C, O) :- drop(C, O). :~ drop(C, O). [1, C, O] :~ {NESTED}. [3, O, P]""",
    "count": ':- on_image(_, I), #count { O : label("cat", O), on_image(O, I) } > 1.',
    "asks": """met(O) :- label("cat", O), label("dog", P), overlap(O, P, _).
        :~ label("cat", O), not met(O). [400, O]""",
    "derived": f"""label("dog", O) :- label("cat", O), box_area(O, A), A > 900. :- {NESTED}.""",
    "across": f"""incompatible("cat", O, "dog", P) :- overlap(O, P, S), S > 200. :- {NESTED}.""",
    "total": ':- #count { O : label("cat", O) } > 2.',
    "helper": f'{HAS} :- has(I, "cat"), has(I, "dog").',
    "helpers": f"""{HAS} both(I + 1) :- has(I, "cat"), has(I, "dog").
        :~ both(J), J > 1. [900, J]""",
    "reward": "#maximize { 300, C, O : label(C, O) }.",
    "blocked": """odd(O) :- object(O), O \\ 2 = 1. :- label("cat", O), not odd(O).
        :~ label(_, O). [1, O]""",
    "conditional": """odd(O) :- object(O), O \\ 2 = 1.
        :- label(_, O), odd(P) : overlap(O, P, _).""",
    "corrected": 'corrected("a", "cat", O, "dog") :- detects("a", "cat", O), O \\ 2 = 0.',
}


def crowd(seed, images=4):
    draw = np.random.default_rng(seed)
    image = np.arange(images).repeat(5)
    box = np.hstack([draw.uniform(0, 50, (len(image), 2)), draw.uniform(10, 45, (len(image), 2))])
    true, predictions = draw.integers(2, size=len(image)), {}
    for name in "abc":
        rows = np.flatnonzero(draw.random(len(image)) < 0.85)
        label = np.array(["cat", "dog"])[true ^ (draw.random(len(image)) < 0.15)]
        score = draw.uniform(0.4, 1, len(rows))
        predictions[name] = Detections(image[rows], label[rows], box[rows], score)
    return predictions


def stock_clingo(folder, *options):
    command = [sys.executable, "-m", "clingo", *sorted(folder.glob("*.lp")), *options]
    done = subprocess.run(command, capture_output=True, text=True)
    assert not done.stderr
    return done.stdout


def rows(found):
    columns = found.image, found.label, found.box, found.score, found.attributes["object"]
    return list(zip(*(column.tolist() for column in columns), strict=True))


@pytest.mark.parametrize("name", RULES)
@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.heavy) for n in (1, 3, 4))]
)
def test_stock_clingo_gives_the_same_boxes_labels_and_scores(tmp_path, name, seed):
    fused = fuse(crowd(seed), RULES[name])
    assert (rows(fused.detections) == rows(fuse(crowd(seed)).detections)) == (name == "none")
    fused.export(tmp_path)
    assert rows(read_answer(tmp_path, stock_clingo(tmp_path))) == rows(fused.detections)


@pytest.mark.parametrize("options", [{"method": "paper"}, {"delta": 0.05}, {"tie_break": False}])
@pytest.mark.parametrize("name", ["none", "hard"])
def test_so_it_does_under_other_options(tmp_path, name, options):
    fused = fuse(crowd(0), RULES[name], **options)
    fused.export(tmp_path)
    answer = stock_clingo(tmp_path, "--outf=2")
    assert rows(read_answer(tmp_path, answer)) == rows(fused.detections)


def test_a_constraint_changes_only_the_images_where_it_applies():
    rule = ":- label(_, O), label(_, P), O < P, on_image(O, 3), on_image(P, 3)."
    plain, held = fuse(crowd(0, 20)), fuse(crowd(0, 20), rule)
    assert held.answer == plain.answer
    assert held.reasoning.labelling.status == "optimal"
    assert 0 < held.reasoning.labelling.objects <= 5
    changed = {row[0] for row in rows(plain.detections) if row not in rows(held.detections)}
    assert changed == {3}


def test_a_helper_is_followed_only_where_it_is_read():
    fused = fuse(crowd(0, 20), f'{HAS} :- has(3, "cat"), has(3, "dog").')
    assert 0 < fused.reasoning.labelling.objects <= 5
    image, label = fused.reasoning.table("has", int, str)
    expected = set(zip(fused.detections.image.tolist(), fused.detections.label, strict=True))
    assert set(zip(image.tolist(), label, strict=True)) == expected


def test_a_candidate_that_no_reward_pays_for_is_left_out():
    def negotiable(reward):
        rules = f"nothing(900). #maximize {{ {reward}, C, O : label(C, O) }}."
        return fuse(crowd(0), rules).reasoning.atoms["negotiable/2"].shape[1]

    assert negotiable("20") < negotiable("20@1") == negotiable("1000")


def test_a_count_over_the_whole_scene_is_proven_and_keeps_the_best():
    rules = 'bar("dog", 1000).'
    plain = fuse(crowd(0, 80), rules)
    held = fuse(crowd(0, 80), rules + ':- #count { O : label("cat", O) } > 60.')
    assert held.reasoning.labelling.status == "optimal"
    before, after = (sorted(x.detections.score[x.detections.label == "cat"]) for x in (plain, held))
    assert len(before) > 120
    assert after == before[-60:]


@pytest.mark.parametrize("name", ["hard", "choice", "helper", "reward"])
def test_the_summary_counts_labels_against_the_plain_decision(name):
    plain, held = fuse(crowd(0)), fuse(crowd(0), RULES[name])
    before, after = ({(row[1], row[4]) for row in rows(x.detections)} for x in (plain, held))
    line = next(line for line in summary(held) if "over labels" in line)
    assert re.search(rf"; {len(before - after)} labels? given up", line)
    assert line.endswith(f", {len(after - before)} gained" if after - before else "given up")


@pytest.mark.parametrize(
    ("rules", "hinted"),
    [
        (':~ label("cat", O). [1, O]', True),
        (':~ label("cat", O). [1@-1, O]', False),
        ('nothing(990). :- not label("cat", 1), not label("dog", 1).', False),
    ],
)
def test_only_a_weak_constraint_that_changed_nothing_gets_the_hint(rules, hinted):
    assert any("must outweigh" in line for line in summary(fuse(crowd(0), rules))) == hinted


def test_constraints_that_cannot_be_met_are_named():
    with pytest.raises(InputError, match=r"(?s)cannot hold together.*mine.lp:2.*O = 0"):
        fuse(crowd(0), ":- label(_, 0).\n:- object(O), O < 1, not label(_, O).")


@pytest.mark.parametrize("batch", [1, 2000])
def test_groups_solved_apart_reach_the_optimum_of_the_whole(monkeypatch, batch):
    monkeypatch.setattr(independent, "_BATCH", batch)
    text = """g(1..6). { a(G, 1..5) } :- g(G). :- g(G), #sum { N : a(G, N) } > G + 3.
        b(G) :- a(G, 1), not a(G, 2). fact. #external e(G) : g(G). :- e(G), b(G).
        #maximize { N * N@1, G : a(G, N); 1@0, G : b(G) }."""
    whole = optimise(text)
    apart = independent.optimise_apart([Source("p.lp", text)], ["a/2", "fact/0"])
    assert (apart.status, dict(apart.costs)) == ("optimal", whole.costs)
    assert (apart["a/2"][1] ** 2).sum() == -whole.costs[1]
    assert apart["fact/0"].shape == (0, 1)


@pytest.mark.parametrize("seed", range(30))
def test_a_bound_is_met_only_by_an_optimum(monkeypatch, seed):
    monkeypatch.setattr(independent, "_BATCH", 1)
    monkeypatch.setattr(independent, "_LONG_COUNT", -1)
    draw = np.random.default_rng(seed)

    def literal():
        return "not " * (draw.random() < 0.3) + f"a({draw.integers(12)})"

    def weighted(level=""):
        return "; ".join(f"{draw.integers(-5, 9)}{level}, {n} : {literal()}" for n in range(8))

    lines = ["{ a(0..5) }. a(6); a(7) :- a(0). #external a(11). [free]"]
    for head in draw.integers(6, 11, 7):
        lines.append(f"a({head}) :- {', '.join(literal() for _ in range(draw.integers(1, 3)))}.")
    lines.append(f":- #sum {{ {weighted()} }} > 9.")
    lines += [f"#minimize {{ {weighted(level)} }}." for level in ("@1", "@0", "@-1")]
    whole = optimise(text := "\n".join(lines))
    apart = independent.optimise_apart([Source("p.lp", text)], [])
    assert apart.status == whole.status
    assert all(apart.costs.get(n, 0) == whole.costs.get(n, 0) for n in (1, 0, -1))


def test_an_edit_to_an_export_reaches_the_boxes(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    fuse(crowd(0)).export(folder := tmp_path / "export")
    (folder / "99_mine.lp").write_text(rule := 'bar("cat", 800). never_accept("c", "dog").')
    (tmp_path / "answer.txt").write_text(stock_clingo(folder))
    assert main(["answer", "export", "answer.txt", "-o", "back.json"]) == 0
    expected = fuse(crowd(0), rule).detections
    assert abduce.read_predictions("back.json")["back"].score.tolist() == expected.score.tolist()

    (folder / "99_mine.lp").write_text("budget(0, 1).")
    (tmp_path / "answer.txt").write_text(stock_clingo(folder))
    assert main(["answer", "export", "answer.txt", "-o", "again.json"]) == 2
    assert "the labels are out of date" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ('Answer: 1\nlabel("cat",0) label_sc', "no closing verdict"),
        ("UNSATISFIABLE\n", "holds no answer set"),
        ("UNSATISFIABLE  \n", "holds no answer set"),
        ('Answer: 1\nlabel("cat",0)\nOPTIMUM FOUND\n', "shows no label_score"),
        ('Answer: 1\nlabel_score("cow",0,900)\nOPTIMUM FOUND\n', "does not fit the export"),
    ],
)
def test_a_wrong_answer_is_refused(tmp_path, answer, message):
    fuse(crowd(0)).export(tmp_path)
    with pytest.raises(InputError, match=message):
        read_answer(tmp_path, answer)


def test_the_summary_names_the_items_that_are_left_with_no_label():
    said = Detections(np.array([7, 8]), np.array(["cat", "dog"]))
    predictions = {"a": said, "b": said}
    fuser = abduce.unfitted(predictions)
    fused = fuser.fuse(predictions, rules=[Source("mine.lp", ':- label("dog", _).')])
    assert summary(fused)[-1] == "the rules leave 1 item with no label or row: 8"
    assert not any("no label or row" in line for line in summary(fuser.fuse(predictions)))
