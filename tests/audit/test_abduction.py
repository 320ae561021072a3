"""The score comes from the axioms, the suspects from clingo, and known slips are undone exactly."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

from abduce.audit.axioms import Axiom
from abduce.audit.check import check
from abduce.audit.fit import fit
from abduce.program.driver import Source
from abduce.support.errors import InputError
from audit_cases import (
    AIRLINER,
    BUSINESS_JET,
    COMMUTER,
    TOURER,
    WIDE_BODY,
    aircraft,
    edited,
    pumps,
    sound,
    verdict,
    without,
)


def best(found):
    return {suspect.field: suspect for suspect in found.suspects if suspect.rank == 1}


def ruled(text, records):
    return check(aircraft(), records, rules=[Source("mine.lp", text)])


def test_sound_records_are_coherent_and_still_have_suspects():
    found = check(aircraft(), sound())
    assert [(v.verdict, v.violated, v.unchecked) for v in found] == [("coherent", [], [])] * 5
    assert all(v.suspects for v in found)


def test_removing_a_relation_changes_the_score_the_verdict_and_the_suspects():
    records = edited(TOURER, mlw_kg=1255)
    (before,) = check(aircraft(), records)
    (after,) = check(without(aircraft(), ["landing_mass_limit"]), records)
    assert (before.verdict, after.verdict) == ("incoherent", "coherent")
    assert after.score < before.score / 10
    assert before.suspects[0].field in ("mlw_kg", "mtow_kg")
    assert after.suspects[0].field not in ("mlw_kg", "mtow_kg")


def test_trusting_a_field_changes_the_suspects_and_not_the_score():
    records = edited(BUSINESS_JET, thrust_per_engine_n=39000)
    (plain,) = check(aircraft(), records)
    (trusting,) = ruled('trusted("thrust_per_engine_n").', records)
    assert list(best(plain)) == ["thrust_per_engine_n"]
    assert {name: s.repair for name, s in best(trusting).items()} == {"engines": 1}
    assert "thrust_per_engine_n" not in [suspect.field for suspect in trusting.suspects]
    assert trusting.score == plain.score


@pytest.mark.parametrize(
    "rule",
    [
        ':~ altered(R, "span_m"), name(R, "Petrel 200"). [99000@0, R]',
        ':- violated(R, "aspect_ratio"), not altered(R, "wing_area_m2").',
        ':- altered(R, "span_m"), attribute(R, "class", "narrow_body").',
    ],
)
def test_a_side_constraint_applies_to_the_records_that_it_describes(rule):
    records = edited(AIRLINER, span_m=52).followed_by(edited(COMMUTER, height_m=14))
    assert list(best(check(aircraft(), records)[0])) == ["span_m"]
    first, second = ruled(rule, records)
    assert list(best(first)) not in ([], ["span_m"])
    assert list(best(second)) == ["height_m"]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ('trusted("mtow").', 'mine.lp: "mtow" is not a field'),
        ("\n:- altered(R, F), X > 1.", "mine.lp:2"),
        (':- name(R, "Wren 4").', "mine.lp: the rules cannot hold for record Wren 4"),
    ],
)
def test_a_mistake_in_a_rule_is_named(rule, message):
    with pytest.raises(InputError, match=message):
        ruled(rule, sound())


def test_a_misspelt_predicate_gets_a_warning(caplog):
    ruled('trust("span_m").\n:- alterd(R, "seats").', edited(AIRLINER))
    assert "mine.lp:1: no rule reads trust/1" in caplog.text
    assert "mine.lp:2: nothing defines alterd/2" in caplog.text
    assert len(caplog.records) == 2


def test_a_rule_that_grounds_for_ever_is_stopped(monkeypatch):
    monkeypatch.setattr("abduce.program.driver.GROUNDING_LIMIT", 0.5)
    with pytest.raises(InputError, match="grounding took over"):
        ruled("n(0). n(X + 1) :- n(X).", edited(AIRLINER))


@pytest.mark.parametrize(
    ("row", "wrong", "true", "cause"),
    [
        (WIDE_BODY, {"wing_area_m2": 385 / 0.3048**2}, [385], "unit_slip"),
        (AIRLINER, {"mlw_kg": 6420}, [64200], "dropped_digit"),
        (COMMUTER, {"seats": 520}, [52], "extra_digit"),
        (AIRLINER, {"empty_mass_kg": 14500}, [41500], "swapped_digits"),
        (AIRLINER, {"mtow_kg": 41500, "empty_mass_kg": 74800}, [74800, 41500], "swapped_fields"),
    ],
)
def test_a_known_cause_is_named_and_undone_exactly(row, wrong, true, cause):
    found = best(verdict(row, **wrong))
    assert {name: s.repair for name, s in found.items()} == dict(zip(wrong, true, strict=True))
    assert all(s.cause == cause and s.exact and s.reached for s in found.values())


def test_a_sibling_variants_value_is_named_where_the_model_holds_its_fleet():
    stretched = edited(AIRLINER, length_m=45, seats=190, mtow_kg=88000, mlw_kg=76000)
    fleet = replace(edited(AIRLINER).followed_by(stretched), ids=["short", "long"])
    mixed = edited(AIRLINER, length_m=45, seats=190, mtow_kg=88000, mlw_kg=64200)
    (found,) = check(replace(aircraft(), fleet=fleet), mixed)
    suspect = found.suspects[0]
    assert (suspect.field, suspect.repair, suspect.cause) == ("mlw_kg", 76000, "sibling_value")
    assert "short" in suspect.detail
    assert found.nearest.id == "long"


def test_several_altered_fields_are_found_with_ranges_that_hold_the_truth():
    true = {"span_m": 34.4, "height_m": 11.9, "approach_speed_kmh": 250}
    wrong = {"span_m": 58, "height_m": 6.1, "approach_speed_kmh": 420}
    found = best(verdict(AIRLINER, **wrong))
    assert found.keys() == true.keys()
    assert all(s.range[0] < true[name] < s.range[1] for name, s in found.items())
    assert len(best(check(aircraft(), edited(AIRLINER, **wrong), most_fields=1)[0])) == 1


def test_the_least_change_lies_between_the_declared_value_and_the_repair():
    suspect = verdict(AIRLINER, span_m=52).suspects[0]
    assert suspect.repair < suspect.least_change < 52
    assert verdict(AIRLINER, span_m=suspect.least_change).verdict == "coherent"
    assert min(verdict(AIRLINER, span_m=suspect.least_change * 1.01).truth.values()) < 0.8


def test_a_definition_gives_the_exact_repair():
    knowledge, fleet = pumps()
    records = pumps(2, seed=1)[1].take(np.array([0]))
    true = records.values[0, -1]
    records.values[0, -1] *= 1.6
    (found,) = check(fit(knowledge, fleet, trained=False), records)
    assert found.violated[0] == found.diagnosis["largest_violation"] == "mass_sum"
    assert found.suspects[0].repair == pytest.approx(true, rel=1e-5)


def test_the_diagnosis_keys_and_the_grounds_of_a_statistical_axiom():
    found = verdict(AIRLINER, height_m=30)
    assert found.diagnosis == dict.fromkeys(
        ("largest_violation", "second_head", "abduced"), "height_to_length"
    )
    (trend,) = [v for v in found.violations if v.name == "expected_height_m"]
    assert trend.fields == ["height_m"]
    assert len(set(trend.given) - {"height_m"}) == 3


def test_the_abduced_constraint_follows_the_rules_and_the_largest_violation_does_not():
    records = edited(AIRLINER, height_m=30, landing_distance_m=3000)
    (free,) = check(aircraft(), records)
    (bound,) = ruled(':- altered(R, F), F != "landing_distance_m".', records)
    assert free.diagnosis["abduced"] == "height_to_length"
    assert bound.diagnosis["abduced"] == "landing_run"
    assert bound.diagnosis["largest_violation"] == "height_to_length"


def test_no_constraint_is_abduced_for_a_coherent_record_or_an_unusable_cell_alone():
    records = edited(AIRLINER, span_m=np.nan)
    (coherent,) = check(aircraft(), records)
    span = aircraft().knowledge.names.index("span_m")
    (spoilt,) = check(aircraft(), replace(records, unusable={0: {span: "wide"}}))
    assert coherent.diagnosis == {}
    assert spoilt.verdict == "incoherent"
    assert "abduced" not in spoilt.diagnosis


def test_the_alarm_decides_and_the_axioms_explain():
    records = sound().followed_by(edited(AIRLINER, span_m=60))
    plain, alarmed = check(aircraft(), records), check(aircraft(), records, alarm=True)
    assert [v.verdict for v in alarmed] == ["coherent"] * 5 + ["incoherent"]
    assert alarmed[5].score != plain[5].score
    assert (alarmed[5].violated, alarmed[5].suspects) == (plain[5].violated, plain[5].suspects)


@dataclass
class Counted:
    """Someone counted the engines."""

    seen: float
    name = "count"
    axioms = (Axiom("engines_counted", "observed", ("engines",)),)

    def degrees(self, rows, values):
        declared = values[:, aircraft().knowledge.names.index("engines"), None]
        return 6 * np.sign(np.abs(declared - self.seen))

    costs = degrees

    def proposals(self):
        return {"engines": np.array([self.seen])}

    def notes(self, row):
        return []


def test_further_evidence_has_its_own_verdict_and_takes_part_in_abduction():
    records = edited(AIRLINER, engines=4)
    (two,), (four,) = (check(aircraft(), records, evidence=[Counted(n)]) for n in (2.0, 4.0))
    assert {name: s.repair for name, s in best(two).items()} == {"engines": 2}
    assert list(best(four)) == ["thrust_per_engine_n"]
    assert (two.strata["count"].verdict, four.strata["count"].verdict) == ("incoherent", "coherent")
    (blind,) = check(aircraft(), records, evidence=[Counted(np.nan)])
    assert blind.strata["count"].verdict == "unchecked"
    blind.strata = {}
    assert [blind] == check(aircraft(), records)
