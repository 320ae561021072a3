import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from abduce.evaluate.metrics import Output, Scores, confusion, score
from abduce.scene.data import Targets
from evaluate.scenes import one_image


def everything(scene):
    return Output.of(scene, np.arange(len(scene)))


def random_case(seed):
    """Crowded whole-number boxes and coarse scores, so that ties and rival matches are common."""
    rng = np.random.default_rng(seed)

    def rows(count, classes):
        box = np.hstack([rng.integers(0, 8, (count, 2)), rng.integers(8, 12, (count, 2))])
        return rng.integers(0, 4, count), rng.integers(0, classes, count), box.astype(float)

    output = Output(*rows(80, 4), rng.integers(1, 10, 80) / 10)
    return output, Targets(*rows(30, 3), rng.random(30) < 0.15)


def by_pycocotools(output, targets, threshold):
    def records(rows, **columns):
        return [
            {"image_id": int(rows.image[n]), "category_id": int(rows.label[n]), "area": 1}
            | {"id": n + 1, "bbox": rows.box[n].tolist()}
            | {name: column[n].item() for name, column in columns.items()}
            for n in range(len(rows.image))
        ]

    truth = COCO()
    ids = [{"id": n} for n in range(4)]
    annotations = records(targets, iscrowd=targets.crowd.astype(int))
    truth.dataset = {"info": {}, "images": ids, "categories": ids, "annotations": annotations}
    truth.createIndex()
    results = [r for r in records(output, score=output.score) if r["score"] >= threshold]
    run = COCOeval(truth, truth.loadRes(results), "bbox")
    run.params.iouThrs, run.params.maxDets = np.array([0.5]), [1000]
    run.params.areaRng = [[0, 1e9]]
    run.evaluate()
    run.accumulate()
    cells = [cell for cell in run.evalImgs if cell]
    hits = np.concatenate([c["dtMatches"][~c["dtIgnore"].astype(bool)] > 0 for c in cells])
    precision, objects = run.eval["precision"], (~targets.crowd).sum()
    return {
        "precision": hits.mean(),
        "recall": hits.sum() / objects,
        "f1": 2 * hits.sum() / (len(hits) + objects),
        "ap50": precision[precision > -1].mean(),
    }


@pytest.mark.parametrize("seed", range(12))
def test_figures_equal_those_of_pycocotools(seed):
    output, targets = random_case(seed)
    ours = score(output, targets)
    for name, figure in by_pycocotools(output, targets, 0).items():
        assert getattr(ours, name) == pytest.approx(figure), name
    f1 = {least: by_pycocotools(output, targets, least)["f1"] for least in set(output.score)}
    assert ours.best_f1 == pytest.approx(max(f1.values())) == f1[ours.best_threshold]


@pytest.mark.parametrize("seed", range(4))
def test_the_confusion_matrix_accounts_for_every_object_and_decision(seed):
    output, targets = random_case(seed)
    table, scores = confusion(output, targets, 4), score(output, targets)
    objects = np.bincount(targets.label[~targets.crowd], minlength=4)
    np.testing.assert_array_equal(table[:-1].sum(axis=1), objects)
    assert table.trace() / table[:, :-1].sum() == pytest.approx(scores.precision)


def test_confusion_tells_mislabels_from_ghosts_and_misses():
    scene = one_image(
        [("a", 0), ("a", 20), ("c", 40)], m=[("a", 0, 0.9), ("b", 20, 0.9), ("b", 70, 0.9)]
    )
    assert confusion(everything(scene), scene.targets, 3).tolist() == [
        [1, 1, 0, 0],
        [0, 0, 0, 0],
        [0, 0, 0, 1],
        [0, 1, 0, 0],
    ]


def test_a_closer_box_of_the_wrong_class_takes_nothing_from_the_right_one():
    scene = one_image([("a", 0)], m=[("b", 0, 0.9), ("a", 2, 0.5)])
    scores = score(everything(scene), scene.targets)
    assert (scores.precision, scores.recall, scores.accuracy) == pytest.approx((0.5, 1, 0.5))


@pytest.mark.parametrize(("truth", "seen"), [([("a", 0)], []), ([], [("a", 0, 0.9)]), ([], [])])
def test_nothing_right_scores_zero(truth, seen):
    scene = one_image(truth, m=seen)
    assert score(everything(scene), scene.targets) == Scores()
    assert confusion(everything(scene), scene.targets, 3).sum() == len(truth) + len(seen)


def test_a_classifier_gains_no_accuracy_by_abstaining_or_hedging():
    targets = Targets(np.arange(4), np.zeros(4, int), None, np.zeros(4, bool))
    output = Output(np.array([0, 1, 2, 2]), np.array([0, 1, 0, 1]), None, np.ones(4))
    scores = score(output, targets)
    assert (scores.accuracy, scores.precision, scores.recall) == (0.25, 0.5, 0.5)
