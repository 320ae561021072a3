import numpy as np
import pytest

from abduce import formats
from abduce.formats import ReadOptions
from abduce.formats.tables import write_table
from abduce.scene.align import align
from abduce.support.errors import InputError


def ensemble(classes, count=400):
    random = np.random.default_rng(0)
    truth = random.choice(classes, count)
    guesses = {
        name: np.where(random.random(count) < 0.6, truth, random.choice(classes, count))
        for name in ("a", "b", "c")
    }
    return {
        "id": np.arange(count) + 100,
        "weather": random.choice(["fog", "rain"], count),
        "fold": random.integers(3, size=count),
        "label": truth,
        **guesses,
    }


@pytest.fixture
def saved(tmp_path):
    def save(columns, name="t.csv"):
        write_table(tmp_path / name, columns)
        return tmp_path / name

    return save


@pytest.mark.parametrize("name", ["t.csv", "t.parquet", "t.json"])
@pytest.mark.parametrize("classes", [["cat", "dog", "none"], [0, 1, 2, 3]])
def test_only_columns_of_labels_are_models(saved, classes, name, caplog):
    columns = ensemble(classes)
    labelled = formats.read_labelled(saved(columns, name))
    assert list(labelled.predictions) == ["a", "b", "c"]
    assert "not read as models: weather, fold" in caplog.text
    scene = align(labelled.predictions, truth=labelled.truth)
    assert (len(scene), scene.box, list(scene.category_ids)) == (1200, None, classes)
    assert list(formats.read_predictions(saved(columns, name))) == ["a", "b", "c"]
    del columns["label"]
    assert list(formats.read_predictions(saved(columns, name))) == ["a", "b", "c"]


def test_the_user_may_name_the_columns(saved):
    columns = ensemble(["cat", "dog"])
    columns["expert"] = columns.pop("label")
    path = saved(columns)
    with pytest.raises(InputError, match="--truth-column"):
        formats.read_labelled(path)
    labelled = formats.read_labelled(path, ReadOptions(truth_column="Expert"))
    assert list(labelled.predictions) == ["a", "b", "c"]
    assert list(formats.read_predictions(path, ReadOptions(fitted=("A", "b")))) == ["A", "b"]
    assert list(formats.read_predictions(path, ReadOptions(models=("c",)))) == ["c"]
    with pytest.raises(InputError, match="cannot be a model and the truth"):
        formats.read_labelled(path, ReadOptions(models=("expert",), truth_column="expert"))


def test_gaps_are_abstentions_and_scores_are_optional(saved):
    columns = {"truth": ["x", "y", None], "a": ["x", None, "z"], "b": ["x", "y", "y"]}
    labelled = formats.read_labelled(saved(columns | {"a_score": [0.5, None, 0.25]}))
    found = labelled.predictions["a"]
    assert (found.image.tolist(), found.score.tolist()) == ([0, 2], [0.5, 0.25])
    assert (list(labelled.truth.images), list(labelled.truth.categories)) == ([0, 1], list("xyz"))


@pytest.mark.parametrize("extra", [{}, {"score": [1, 1]}, {"prediction": ["y", "y"]}])
def test_a_file_for_each_classifier(saved, extra):
    (found,) = formats.read_predictions(saved({"id": [1, 2], "label": ["x", "y"]} | extra)).values()
    assert found.label.tolist() == extra.get("prediction", ["x", "y"])


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"id": [1, 1], "a": ["x", "y"], "b": ["x", "x"]}, "line 3, column id: item 1 has a row"),
        ({"id": [1, 2], "truth": ["x", "y"]}, "none of its columns"),
        ({"id": [1, 2], "label": ["x", "y"], "site": ["p", "q"]}, "none of its columns"),
        ({"id": [1, 2], "a": ["x", "y"], "site": ["p", "q"]}, "either a or site"),
    ],
)
def test_unclear_tables_are_refused(saved, columns, message):
    with pytest.raises(InputError, match=message):
        formats.read_predictions(saved(columns))
