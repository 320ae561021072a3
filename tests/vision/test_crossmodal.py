"""The cross-modal axioms, with given readings in place of trained heads."""

import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from abduce.audit.check import check
from abduce.audit.model import Model
from abduce.audit.outputs import write_repaired
from abduce.audit.reading import read_records
from abduce.audit.report import write_report
from abduce.audit.vision import pictures
from abduce.audit.vision.crossmodal import ImageEvidence
from abduce.audit.vision.declarations import declarations
from abduce.audit.vision.overhead import OverheadEvidence
from abduce.audit.vision.readings import Reading
from abduce.program.driver import Source
from abduce.support.errors import InputError

MODEL = Model.load("aircraft")
KNOWLEDGE = MODEL.knowledge
RECORDS = read_records(Path(__file__).parents[2] / "examples/audit_images/records.csv", KNOWLEDGE)
COUNT, THRUST, WING, _, DAMAGED, SOUND = range(6)
ENGINES = KNOWLEDGE.names.index("engines")


def shows(engines=2, sure=0.998, visible=1.0, familiar=True):
    posteriors = {
        "engine_count": {str(n): sure if n == engines else (1 - sure) / 2 for n in (2, 3, 4)},
        "propulsion": {"jet": 0.999, "propeller": 0.001},
        "wing_position": {"high": 0.001, "low": 0.999},
    }
    maps = dict.fromkeys(posteriors, np.eye(3) / 3)
    return Reading(posteriors, maps, {"engines": visible, "wing": 1.0}, familiar)


class Given:
    """A picture's red value is the number of its reading."""

    def __init__(self, readings):
        self.readings = readings
        self.predicates = {name: declarations(KNOWLEDGE).predicates[name] for name in shows().maps}

    def picture(self, path):
        return pictures.fitted(pictures.open_image(path), (32, 32))

    def read(self, picture):
        return self.readings[picture.getpixel((16, 16))[0]]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pictures")
    for number in range(4):
        Image.new("RGB", (32, 32), (number, 0, 0)).save(folder / f"{number}.png")
    return folder


def evidence(folder, seen, records=RECORDS):
    readings, files = [], {}
    for row, item in seen:
        files.setdefault(row, []).append(
            item if isinstance(item, Path) else folder / f"{len(readings)}.png"
        )
        readings += [item] * isinstance(item, Reading)
    return [ImageEvidence(KNOWLEDGE, records, files, Given(readings))]


def audit(folder, *seen, records=RECORDS, **options):
    return check(MODEL, records, evidence=evidence(folder, seen, records), **options)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.sampled_from([0, 0.05, 1.0]), st.sampled_from([0, 0.3, 1.0]))
def test_with_no_image_the_fused_verdict_is_the_records_bit_for_bit(folder, seed, noise, hidden):
    random, shape = np.random.default_rng(seed), RECORDS.values.shape
    values = RECORDS.values * np.exp(random.normal(0, noise, shape) * (random.random(shape) < 0.3))
    records = RECORDS.with_values(np.where(random.random(shape) < hidden, np.nan, values))
    sources = evidence(folder, [(0, shows(4))], records)
    sources.append(OverheadEvidence(KNOWLEDGE, records, {}))
    fused, alone = check(MODEL, records, evidence=sources), check(MODEL, records)
    for one, other in zip(fused[1:], alone[1:], strict=True):
        assert one.score.hex() == one.strata["record"].score.hex() == other.score.hex()
        one.strata = {}
        assert one == other


def test_the_image_tells_a_wrong_engine_count_from_a_wrong_thrust(folder):
    alone = check(MODEL, RECORDS)
    assert alone[COUNT].suspects == alone[THRUST].suspects
    verdicts = audit(folder, (COUNT, shows(4)), (THRUST, shows(2)))
    count, thrust = verdicts[COUNT].suspects[0], verdicts[THRUST].suspects[0]
    assert (count.field, count.repair, count.reached) == ("engines", 4, True)
    assert thrust.field == "thrust_per_engine_n"
    assert thrust.repair == pytest.approx(330_000, rel=0.15)
    assert verdicts[THRUST].strata["image"].verdict == "coherent"


def test_an_image_too_unsure_to_accuse_still_weighs_in_abduction(folder):
    verdict = audit(folder, (COUNT, shows(4, sure=0.89)))[COUNT]
    assert verdict.strata["image"].verdict == "coherent"
    assert verdict.suspects[0].field == "engines"


def test_a_rule_that_trusts_the_engine_count_overrules_the_image(folder):
    verdict = audit(folder, (COUNT, shows(4)), rules=[Source("a.lp", 'trusted("engines").')])[COUNT]
    assert "engines" not in [suspect.field for suspect in verdict.suspects]


def test_a_wrong_attribute_is_the_suspect_and_no_number_is_changed(folder, tmp_path):
    verdicts = audit(folder, (WING, shows()))
    assert verdicts[WING].violated == ["wing_position"]
    best = [
        (s.field, s.declared, s.repair, s.reached) for s in verdicts[WING].suspects if s.rank == 1
    ]
    assert best == [("wing_position", "high", "low", True)]
    write_repaired(tmp_path / "out.csv", RECORDS, verdicts, False)
    repaired = read_records(tmp_path / "out.csv", KNOWLEDGE)
    assert repaired.attributes["wing_position"][WING] == "low"
    np.testing.assert_array_equal(repaired.values[WING], RECORDS.values[WING])
    with (tmp_path / "out.csv").open() as stream:
        assert "wing_position was 'high'" in list(csv.DictReader(stream))[WING]["audit_changes"]


def test_a_rule_can_trust_an_attribute(folder):
    rules = [Source("a.lp", 'trusted("wing_position").')]
    verdict = audit(folder, (WING, shows()), rules=rules)[WING]
    assert verdict.verdict == "incoherent"
    assert not [suspect for suspect in verdict.suspects if suspect.rank == 1]


def test_a_hidden_part_abstains_while_the_other_is_judged(folder):
    verdict = audit(folder, (WING, shows(4, visible=0.1)))[WING]
    assert verdict.strata["image"].unchecked == ["engine_count", "propulsion"]
    assert verdict.violated == ["wing_position"]


def test_a_value_that_the_head_does_not_know_abstains(folder):
    values = RECORDS.values.copy()
    values[SOUND, ENGINES] = 6
    verdict = audit(folder, (SOUND, shows()), records=RECORDS.with_values(values))[SOUND]
    assert verdict.strata["image"].unchecked == ["engine_count"]
    assert "knows 2, 3, 4, but not 6" in verdict.notes[0]
    assert (verdict.suspects[0].field, verdict.suspects[0].repair) == ("engines", 2)


def test_a_repair_cannot_escape_to_a_value_that_the_head_does_not_know(folder):
    values = RECORDS.values[[SOUND]].copy()
    values[0, ENGINES] = 6
    assert evidence(folder, [(SOUND, shows())])[0].degrees(np.array([SOUND]), values)[0, 0] > 1


def test_an_unsure_head_or_two_images_that_disagree_accuse_nobody(folder):
    verdicts = audit(folder, (SOUND, shows(4, sure=0.7)), (DAMAGED, shows(4)), (DAMAGED, shows(2)))
    assert verdicts[SOUND].verdict == verdicts[DAMAGED].verdict == "coherent"


@pytest.mark.parametrize("fault", ["absent", "text", "cut", "huge", "unrelated"])
def test_a_bad_image_abstains_and_the_other_records_are_judged(folder, tmp_path, fault):
    bad = tmp_path / "bad.png"
    if fault == "text":
        bad.write_text("not found")
    elif fault == "cut":
        bad.write_bytes((folder / "0.png").read_bytes()[:60])
    elif fault == "huge":
        Image.new("1", (9000, 9000)).save(bad)
    seen = shows(4, familiar=False) if fault == "unrelated" else bad
    verdicts = audit(folder, (SOUND, seen), (COUNT, shows(4)))
    assert verdicts[SOUND].strata["image"].verdict == "unchecked"
    assert verdicts[SOUND].score == check(MODEL, RECORDS)[SOUND].score
    assert "the image is left out" in verdicts[SOUND].notes[0]
    assert "engine_count" in verdicts[COUNT].violated


def test_heads_of_a_predicate_that_has_changed_are_refused():
    vision = {"predicates": {"engine_count": {"field": "seats", "part": "engines"}}}
    with pytest.raises(InputError, match="engine_count has changed"):
        ImageEvidence(replace(KNOWLEDGE, sections={"vision": vision}), RECORDS, {}, Given([]))


def test_the_report_shows_each_map(folder, tmp_path):
    sources = evidence(folder, [(COUNT, shows(4)), (WING, shows())])
    verdicts = check(MODEL, RECORDS, evidence=sources)
    write_report(tmp_path / "report.html", MODEL, RECORDS, verdicts, sources)
    page = (tmp_path / "report.html").read_text()
    assert page.count("data:image/png") == 6
    assert "engine_count: 4 (100%)" in page
