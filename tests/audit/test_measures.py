"""The scores and baselines of `audit evaluate`, on cases that can be worked by hand."""

import numpy as np
import pytest

from abduce.audit.evaluation import measures
from abduce.audit.evaluation.edits import read_edits
from abduce.audit.evaluation.methods import CrispRules, FellegiHolt, Mahalanobis
from abduce.audit.fit import fit
from abduce.support.errors import InputError
from audit_cases import pumps, write_rows


def test_diagnosis_and_macro_f1():
    degrees = np.array([[3, 1, np.nan], [0.1, 0.2, 0], [2, 0, 0], [0, 0, 0]])
    labels = np.array([[1, 0, 0], [0, 1, 0], [0, 1, 0], [0, 0, 0]], bool)
    assert measures.diagnosis(degrees, labels) == pytest.approx(
        {"named": 2 / 3, "and violated": 1 / 3, "macro-F1": (2 / 3 + 0) / 2}
    )
    assert measures.diagnosis(degrees, labels, key=labels * 1.0) == pytest.approx(
        {"named": 1, "and violated": 1 / 3, "macro-F1": (2 / 3 + 0) / 2}
    )


@pytest.fixture
def trial(tmp_path):
    """Three pumps, of which the second has ten times its shaft power."""
    records = pumps()[1].take(np.arange(3))
    true = records.values[1, 2]
    records.values[1, 2] *= 10
    rows = [[name, "clean", "", ""] for name in records.ids]
    rows[1][1:] = "scale", "shaft_power", true
    return records, write_rows(
        tmp_path / "answers.csv", [["id", "kind", "field", "true_value"], *rows]
    )


def test_each_baseline_finds_a_gross_error(trial):
    edits, (knowledge, fleet) = read_edits(*trial), pumps()
    initial = fit(knowledge, fleet, trained=False)
    assert measures.intervention_labels(knowledge, edits)[1].tolist() == [1, 0, 1, 1, 0]
    errors = []
    for method in (CrispRules(initial), FellegiHolt(initial), Mahalanobis(fleet)):
        assert method.judge(edits.records).flagged.tolist() == [False, True, False]
        scores = measures.localisation(method, edits)
        assert scores["scale"] == 1
        errors.append(scores["scale error"])
    assert errors[0] == pytest.approx(np.log(10))
    assert max(errors[1:]) < 0.3


def test_answers_must_cover_every_record(trial):
    with pytest.raises(InputError, match="no row for P0-1-0"):
        read_edits(pumps()[1].take(np.arange(4)), trial[1])
