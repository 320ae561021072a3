"""detectron2's Faster R-CNN and ViTDet. An embedding is the box head's feature for the kept box."""

import importlib.util
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from abduce.adapters.detector import Detector, Options
from abduce.adapters.weights import read_weights
from abduce.support.errors import InputError

_UNUSED = ("mask_head.", "keypoint_head.", "cell_anchors", "pixel_mean", "pixel_std")
"""Parts of the names of saved values that play no part in finding boxes."""


class RcnnParts(NamedTuple):
    model: Any
    augmentations: list[Any]
    image_format: str
    datasets: list[str]


def load(config: Path, options: Options) -> Detector:
    if importlib.util.find_spec("detectron2") is None:
        raise InputError(
            "detectron2 is not installed: run conda install -c conda-forge detectron2"
            " (its makers publish no wheel)"
        )
    if options.weights is None:
        raise InputError(f"{config}: give this detectron2 model's trained weights with --weights")
    import torch
    from detectron2.data import transforms
    from detectron2.data.detection_utils import convert_PIL_to_numpy

    device = options.torch_device()
    network = build(config)
    load_weights(network.model, options.weights)
    model = network.model.to(device).eval()
    predictor = model.roi_heads.box_predictor
    predictor.test_score_thresh = options.min_score
    _keep_features(predictor, options.weights)
    augment = transforms.AugmentationList(_resizing(network, options.size, config))

    def prepared(image: Any) -> dict[str, Any]:
        pixels = transforms.AugInput(convert_PIL_to_numpy(image, network.image_format))
        augment(pixels)
        channels_first = np.ascontiguousarray(pixels.image.transpose(2, 0, 1), np.float32)
        return {
            "image": torch.from_numpy(channels_first),
            "height": image.height,
            "width": image.width,
        }

    @torch.inference_mode()
    def predict(images: list[Any]) -> list[dict[str, Any]]:
        outputs = [output["instances"] for output in model([prepared(image) for image in images])]
        return [
            {
                "boxes": found.pred_boxes.tensor,
                "scores": found.scores,
                "labels": found.pred_classes,
                "embeddings": found.embeddings,
            }
            for found in outputs
        ]

    return Detector(predict, _classes(network))


def build(config: Path) -> RcnnParts:
    """The untrained network that a yacs or lazy config describes, set to find boxes only."""
    from detectron2.modeling import FastRCNNOutputLayers

    try:
        network = _lazy(config) if config.suffix == ".py" else _yacs(config)
    except Exception as error:  # A config can fail in any way that Python or YAML can.
        cause = " ".join(str(error).split())
        if importlib.util.find_spec("detectron2.modeling.backbone.vit") is None and (
            "vit" in cause.rpartition("/")[2].lower() or "'ViT'" in cause
        ):
            cause += ". ViTDet needs detectron2's current source; conda-forge's build lacks it"
        raise InputError(f"{config}: {type(error).__name__}: {cause}") from None
    heads = getattr(network.model, "roi_heads", None)
    predictor = getattr(heads, "box_predictor", None)
    if heads is None or not isinstance(predictor, FastRCNNOutputLayers):
        kind = type(heads or network.model).__name__
        raise InputError(f"{config}: {kind} has no single box head to take embeddings from")
    heads.mask_on = heads.keypoint_on = False
    return network


def load_weights(model: Any, weights: Path) -> None:
    """Load every weight, or refuse: detectron2 itself warns and goes on with random ones."""
    try:
        report = model.load_state_dict(read_weights(weights), strict=False)
    except RuntimeError as error:
        cause = str(error).splitlines()[-1].strip()
        raise InputError(f"{weights}: does not fit the config: {cause}") from None
    for verb, names in (("lacks", report.missing_keys), ("has", report.unexpected_keys)):
        if odd := [name for name in names if not any(part in name for part in _UNUSED)]:
            raise InputError(
                f"{weights}: does not fit the config: it {verb} {odd[0]} ({len(odd)} such weights)"
            )


def _yacs(config: Path) -> RcnnParts:
    from detectron2.config import get_cfg
    from detectron2.data.detection_utils import build_augmentation
    from detectron2.modeling import build_model

    settings = get_cfg()
    settings.merge_from_file(str(config), allow_unsafe=False)
    settings.MODEL.DEVICE = "cpu"
    return RcnnParts(
        build_model(settings),
        build_augmentation(settings, is_train=False),
        settings.INPUT.FORMAT,
        list(settings.DATASETS.TRAIN),
    )


def _lazy(config: Path) -> RcnnParts:
    from detectron2.config import LazyConfig, instantiate
    from omegaconf import OmegaConf

    settings = LazyConfig.load(str(config))
    mapper = settings.dataloader.test.mapper
    datasets = OmegaConf.select(settings, "dataloader.train.dataset.names", default=[])
    return RcnnParts(
        instantiate(settings.model),
        list(instantiate(mapper.augmentations)),
        mapper.image_format,
        [datasets] if isinstance(datasets, str) else list(datasets),
    )


def _resizing(network: RcnnParts, size: int | None, config: Path) -> list[Any]:
    from detectron2.data.transforms import ResizeShortestEdge

    if size is None:
        return network.augmentations
    square = getattr(network.model.backbone, "padding_constraints", {}).get("square_size", 0)
    if 0 < square < size:
        raise InputError(f"{config}: this backbone takes at most {square} pixels, not {size}")
    return [ResizeShortestEdge(size, max_size=size if square else round(size * 1333 / 800))]


def _keep_features(predictor: Any, weights: Path) -> None:
    """Make the predictor attach to each kept box the feature from which it scored that box."""
    inference = predictor.inference
    latest = []
    predictor.register_forward_pre_hook(lambda _, inputs: latest.append(inputs[0].flatten(1)))

    def with_features(predictions: Any, proposals: list[Any]) -> Any:
        features = latest.pop().split([len(image) for image in proposals])
        # detectron2 would drop such rows before it numbers the kept ones.
        if not all(part.isfinite().all() for part in predictions):
            raise InputError(f"{weights}: the box head gives values that are not finite")
        instances, kept = inference(predictions, proposals)
        for found, rows, feature in zip(instances, kept, features, strict=True):
            found.embeddings = feature[rows]
        return instances, kept

    predictor.inference = with_features


def _classes(network: RcnnParts) -> list[str] | int:
    from detectron2.data import MetadataCatalog

    count = int(network.model.roi_heads.num_classes)
    for dataset in network.datasets:
        names = MetadataCatalog.get(dataset).get("thing_classes", [])
        if len(names) == count:
            return list(names)
    return count
