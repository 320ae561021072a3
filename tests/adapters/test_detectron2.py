"""Real detectron2, with small Faster R-CNNs of random weights. `.ci/detectron2` runs these."""

import pickle

import numpy as np
import pytest
from PIL import Image

from adapters.pictures import detect, noise_images, saved

pytestmark = pytest.mark.heavy

YACS = """
_BASE_: {base}
MODEL:
  DEVICE: cpu
  MASK_ON: {mask}
  PIXEL_STD: [58.0, 58.0, 58.0]
  RESNETS: {{DEPTH: {depth}, STEM_OUT_CHANNELS: 8, WIDTH_PER_GROUP: 4, RES2_OUT_CHANNELS: 8}}
  FPN: {{OUT_CHANNELS: 16}}
  RPN: {{POST_NMS_TOPK_TEST: 60}}
  ROI_HEADS: {{NUM_CLASSES: {classes}}}
INPUT: {{MIN_SIZE_TEST: 96, MAX_SIZE_TEST: 160}}
"""

LAZY = """
from detectron2 import model_zoo
from detectron2.layers import ShapeSpec

model = model_zoo.get_config("common/models/mask_rcnn_fpn.py").model
model.backbone.out_channels = model.proposal_generator.head.in_channels = 16
model.roi_heads.box_head.input_shape = ShapeSpec(channels=16, height=7, width=7)
model.proposal_generator.post_nms_topk = (60, 60)
model.roi_heads.num_classes = 3
model.pixel_std = [58.0] * 3
dataloader = model_zoo.get_config("common/data/coco.py").dataloader
dataloader.test.mapper.augmentations[0].short_edge_length = 96
"""


@pytest.fixture(autouse=True)
def _real():
    pytest.importorskip("detectron2")


@pytest.fixture
def images(tmp_path):
    return noise_images(tmp_path / "images", [(200, 120), (90, 130), (200, 120)])


def yacs(folder, base="COCO-Detection/faster_rcnn_R_50_FPN_1x.yaml", *, classes=3, depth=50):
    from detectron2.model_zoo import get_config_file

    path = folder / "net.yaml"
    values = {"classes": classes, "depth": depth, "mask": "mask" in base}
    path.write_text(YACS.format(base=get_config_file(base), **values))
    return path


def lazy(folder):
    (folder / "net.py").write_text(LAZY)
    return folder / "net.py"


def trained(config):
    """A model whose class head tells boxes apart, and its checkpoint as a trainer saves it."""
    import torch
    from detectron2.checkpoint import DetectionCheckpointer
    from omegaconf import ListConfig

    from abduce.adapters.rcnn import build

    torch.manual_seed(0)
    model = build(config).model.eval()
    for module in model.backbone.modules():
        if hasattr(module, "conv3"):
            module.conv3.norm.weight.fill_(0.1)
    torch.nn.init.normal_(model.roi_heads.box_predictor.cls_score.weight, std=0.1)
    # A lazy config leaves objects of its own in the optimiser's state.
    DetectionCheckpointer(model, str(config.parent)).save("final", betas=ListConfig([0.9, 0.999]))
    return model, config.parent / "final.pth"


@pytest.mark.parametrize(
    "make",
    [
        yacs,
        lazy,
        lambda folder: yacs(folder, "COCO-Detection/faster_rcnn_R_50_C4_1x.yaml"),
        lambda folder: yacs(folder, "COCO-InstanceSegmentation/mask_rcnn_R_50_FPN_1x.yaml"),
    ],
    ids=["yacs", "lazy", "c4", "mask"],
)
def test_each_embedding_reproduces_its_score(tmp_path, images, make):
    import torch

    config = make(tmp_path)
    model, weights = trained(config)
    assert detect(config, images, tmp_path / "out.json", "--weights", weights) == 0

    rows, embeddings = saved(tmp_path / "out.json")
    scores = [row["score"] for row in rows]
    logits = model.roi_heads.box_predictor.cls_score(torch.from_numpy(embeddings)).detach()
    reproduced = logits.softmax(1)[range(len(rows)), [row["category_id"] for row in rows]]
    assert len({row["image_id"] for row in rows}) == 3
    assert len(set(np.round(scores, 4))) > 20
    assert reproduced.tolist() == pytest.approx(scores, abs=1e-5)


def test_the_boxes_are_those_of_detectron2s_own_predictor(tmp_path, images):
    from detectron2.config import get_cfg
    from detectron2.engine import DefaultPredictor

    config = yacs(tmp_path)
    model, _ = trained(config)
    zoo = {"model": {k: v.numpy() for k, v in model.state_dict().items()}, "__author__": "zoo"}
    weights = tmp_path / "zoo.pkl"
    weights.write_bytes(pickle.dumps(zoo))
    assert detect(config, images, tmp_path / "out.json", "--weights", weights) == 0

    settings = get_cfg()
    settings.merge_from_file(str(config))
    settings.MODEL.WEIGHTS = str(weights)
    pixels = np.asarray(Image.open(images / "frame_2.png"))[:, :, ::-1]
    expected = DefaultPredictor(settings)(pixels)["instances"]
    corners = expected.pred_boxes.tensor.numpy()
    rows = [row for row in saved(tmp_path / "out.json")[0] if row["image_id"] == "frame_2"]
    assert [row["category_id"] for row in rows] == expected.pred_classes.tolist()
    assert [row["score"] for row in rows] == pytest.approx(expected.scores.tolist(), abs=1e-5)
    assert np.array([row["bbox"] for row in rows]) == pytest.approx(
        np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]]), abs=0.01
    )


def test_a_coco_model_names_its_classes(tmp_path, images):
    from detectron2.data import MetadataCatalog

    config = yacs(tmp_path, classes=80)
    options = "--weights", trained(config)[1], "--min-score", 0.01, "--size", 64
    assert detect(config, images, tmp_path / "out.json", *options) == 0
    labels = {row["category_id"] for row in saved(tmp_path / "out.json")[0]}
    assert labels
    assert labels <= set(MetadataCatalog.get("coco_2017_train").thing_classes)


@pytest.mark.parametrize(
    ("saved_as", "run_as", "message"),
    [
        ({}, {"classes": 4}, "does not fit the config: size mismatch"),
        ({}, {"depth": 101}, "does not fit the config: it lacks"),
        ({"depth": 101}, {}, "does not fit the config: it has"),
        ({}, {"base": "Misc/cascade_mask_rcnn_R_50_FPN_1x.yaml"}, "CascadeROIHeads has no single"),
        ({}, {"depth": "!!python/name:math.pi ''"}, "ConstructorError"),
    ],
)
def test_a_config_that_does_not_suit(tmp_path, images, caplog, saved_as, run_as, message):
    _, weights = trained(yacs(tmp_path, **saved_as))
    assert (
        detect(yacs(tmp_path, **run_as), images, tmp_path / "out.json", "--weights", weights) == 2
    )
    assert message in caplog.text
