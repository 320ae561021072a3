"""Hugging Face DETR-family models. An embedding is the decoder's last state for the box's query."""

import copy
import sys
from typing import Any

from abduce.adapters.detector import Detector, Options, first_line
from abduce.support.errors import InputError, require


def load(name: str, options: Options) -> Detector:
    if options.weights:
        raise InputError(f"{name}: a Hugging Face model holds its own weights; leave out --weights")
    torch = require("torch", "vision")
    transformers = require("transformers", "vision")
    require("torchvision", "vision")
    device = options.torch_device()
    model, processor = _pretrained(transformers, name)
    model.to(device).eval()
    resizing = _resizing(processor, options.size) if options.size else {}

    @torch.inference_mode()
    def predict(images: list[Any]) -> list[dict[str, Any]]:
        try:
            inputs = processor(images=images, return_tensors="pt", **resizing)
            outputs = model(**inputs.to(device))
        except (RuntimeError, ValueError) as error:
            at = f"at --size {options.size}" if options.size else "at its own size"
            raise InputError(
                f"{name}: cannot run on {images[0].width} × {images[0].height} images {at} "
                f"({first_line(error)}). Some models need a size that is a multiple of 32"
            ) from None
        # The boxes are fractions of the padded input, whose top left corner holds the image.
        height, width = images[0].height, images[0].width
        if processor.do_pad and processor.pad_size:
            bare = processor(images=images[:1], return_tensors="pt", do_pad=False, **resizing)
            height *= inputs["pixel_values"].shape[-2] / bare["pixel_values"].shape[-2]
            width *= inputs["pixel_values"].shape[-1] / bare["pixel_values"].shape[-1]
        sizes = [(height, width)] * len(images)
        results = processor.post_process_object_detection(outputs, options.min_score, sizes)

        # Each family picks its boxes in its own way, and none says from which queries. So pick
        # again from point boxes whose position is their query's number.
        count = outputs.logits.shape[1]
        numbered = copy.copy(outputs)
        numbered.pred_boxes = torch.zeros_like(outputs.pred_boxes)
        numbered.pred_boxes[..., 0] = torch.arange(count, device=device) / count
        picks = processor.post_process_object_detection(
            numbered, options.min_score, [(count, count)] * len(images)
        )
        # YOLOS puts the image's patches before the queries.
        states = outputs.last_hidden_state[:, -count:]
        return [
            {**result, "embeddings": state[pick["boxes"][:, 0].round().long()]}
            for result, pick, state in zip(results, picks, states, strict=True)
        ]

    names = [name for _, name in sorted(model.config.id2label.items())]
    unnamed = names == [f"LABEL_{number}" for number in range(len(names))]
    return Detector(predict, len(names) if unnamed else names)


def _pretrained(transformers: Any, name: str) -> tuple[Any, Any]:
    if not sys.stderr.isatty():
        transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    try:
        model, report = transformers.AutoModelForObjectDetection.from_pretrained(
            name,
            trust_remote_code=False,
            weights_only=True,
            dtype="float32",
            output_loading_info=True,
        )
        processor = transformers.AutoImageProcessor.from_pretrained(name, trust_remote_code=False)
    except ImportError:
        require("timm", "vision")
        raise
    except Exception as error:  # The hub, JSON, safetensors and torch each raise their own.
        raise InputError(f"{name}: cannot load a detector: {first_line(error)}") from None
    if missing := sorted(report["missing_keys"]):
        raise InputError(
            f"{name}: lacks {len(missing)} of the model's weights, such as {missing[0]}"
        )
    return model, processor


def _resizing(processor: Any, shortest: int) -> dict[str, dict[str, int]]:
    """The processor's limits on the input's sides and its padding, scaled as the least side is."""
    own = {"size": dict(processor.size), "pad_size": dict(processor.pad_size or {})}
    least = min(filter(None, own["size"].values()))
    return {
        key: {side: round(pixels * shortest / least) for side, pixels in sides.items() if pixels}
        for key, sides in own.items()
        if sides
    }
