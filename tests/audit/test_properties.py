"""What must hold for any record."""

from dataclasses import replace

import numpy as np
import pytest

from abduce.audit.check import check
from abduce.audit.corruption import corrupt
from abduce.audit.fit import fit
from abduce.program.driver import Source
from audit_cases import aircraft, pumps, sound, without


def corrupted(count, seed):
    return corrupt(aircraft().knowledge, sound(), count, seed).records


@pytest.mark.parametrize("seed", range(8))
def test_masking_equals_the_knowledge_base_without_those_axioms_bit_for_bit(seed):
    random, names = np.random.default_rng(seed), aircraft().knowledge.names
    kept = random.permutation(len(names)) >= random.integers(1, 12)
    records = corrupted(10, seed)
    masked = check(aircraft(), records.with_values(np.where(kept, records.values, np.nan)))
    model = without(aircraft(), fields=np.array(names)[~kept].tolist())
    narrow = replace(
        records,
        values=records.values[:, kept],
        applies=records.applies[:, kept],
        columns=model.knowledge.names,
        factors=records.factors[kept],
    )
    for mine, reduced in zip(masked, check(model, narrow), strict=True):
        assert mine.score.hex() == reduced.score.hex()
        assert (mine.verdict, mine.violated, mine.truth) == (
            reduced.verdict,
            reduced.violated,
            reduced.truth,
        )


@pytest.mark.parametrize("seed", range(4))
def test_a_repair_marked_as_reached_passes_when_audited_again(seed):
    random = np.random.default_rng(seed)
    if seed % 2:
        model, records = aircraft(), corrupted(60, seed)
    else:
        knowledge, fleet = pumps()
        model = fit(knowledge, fleet, trained=False)
        records = corrupt(knowledge, pumps(seed=seed + 1)[1], 60, seed).records
    values = np.where(random.random(records.values.shape) < 0.1, np.nan, records.values)
    factors = np.where([field.whole for field in model.knowledge.fields], 1, 0.3048)
    spoilt = {
        row: {field: "0"}
        for row, field in np.argwhere(np.isnan(values) & records.applies)[::9].tolist()
    }
    records = replace(records, values=values, factors=factors, unusable=spoilt)

    rows, repaired = [], []
    for row, found in enumerate(check(model, records)):
        repairs = [{s.field: s.repair} | s.together for s in found.suspects if s.reached]
        repairs.append({s.field: s.least_change for s in found.suspects if s.least_change})
        for repair in filter(None, repairs):
            rows.append(row)
            repaired.append(values[row].copy())
            for name, value in repair.items():
                field = records.columns.index(name)
                repaired[-1][field] = value * factors[field]
    again = check(model, records.take(np.array(rows)).with_values(np.array(repaired)))
    assert len(again) > 40
    assert {found.verdict for found in again} == {"coherent"}
    assert min(min(found.truth.values()) for found in again) >= 0.8


def test_a_record_is_judged_without_reference_to_the_other_rows():
    records = corrupted(40, 0)
    together, order = check(aircraft(), records), np.random.default_rng(0).permutation(len(records))
    assert check(aircraft(), records.take(order)) == [together[row] for row in order]
    for row in order[:8]:
        assert check(aircraft(), records.take(np.array([row]))) == [together[row]]


def test_offering_clingo_only_the_cheapest_candidates_changes_no_answer():
    records = corrupted(60, 1)
    assert check(aircraft(), records, rules=[Source("empty.lp", "")]) == check(aircraft(), records)
