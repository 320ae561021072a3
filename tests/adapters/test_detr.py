"""Hugging Face models: tiny ones of each family, with random weights."""

import numpy as np
import pytest

from adapters.pictures import detect, noise_images, saved

pytestmark = pytest.mark.heavy

NAMES = ["ant", "bee", "cat"]


def tiny_model(family):
    """A model, its processor, and the probabilities that its class head gives to embeddings."""
    import torch
    import transformers as hub

    torch.manual_seed(0)
    labels = {"id2label": dict(enumerate(NAMES))}
    if family == "Yolos":
        config = hub.YolosConfig(
            hidden_size=32,
            num_hidden_layers=1,
            num_attention_heads=2,
            intermediate_size=32,
            image_size=[64, 64],
            num_detection_tokens=40,
            initializer_range=0.3,
            **labels,
        )
    else:
        backbone = hub.ResNetConfig(
            embedding_size=8, hidden_sizes=[8, 8, 16, 16], depths=[1] * 4, out_indices=[2, 3, 4]
        )
        sizes = {"d_model": 32, "encoder_ffn_dim": 32, "decoder_ffn_dim": 32, "num_queries": 40}
        if family == "RTDetr":
            sizes |= {
                "encoder_in_channels": [8, 16, 16],
                "encoder_hidden_dim": 32,
                "decoder_in_channels": [32] * 3,
            }
        config = getattr(hub, f"{family}Config")(
            backbone_config=backbone, encoder_layers=1, decoder_layers=2, **sizes, **labels
        )
    model = getattr(hub, f"{family}ForObjectDetection")(config).eval()
    with torch.no_grad():
        for name, weights in model.named_parameters():
            if "query_position" in name or "class_" in name or "decoder.layers" in name:
                weights.normal_(std=0.3)
    size = (
        {"height": 64, "width": 64}
        if family == "RTDetr"
        else {"shortest_edge": 64, "longest_edge": 128}
    )
    processor = getattr(hub, f"{family}ImageProcessor")(size=size)
    owner = model.model.decoder if family == "RTDetr" else model
    head = getattr(owner, "class_labels_classifier", None) or owner.class_embed[-1]

    def probabilities(embeddings):
        logits = head(torch.from_numpy(embeddings)).detach()
        return (logits.softmax(1) if family in ("Detr", "Yolos") else logits.sigmoid()).numpy()

    return model, processor, probabilities


@pytest.mark.parametrize("family", ["Detr", "ConditionalDetr", "DeformableDetr", "RTDetr", "Yolos"])
def test_each_embedding_reproduces_its_score(tmp_path, family):
    model, processor, probabilities = tiny_model(family)
    model.save_pretrained(tmp_path / "model")
    processor.save_pretrained(tmp_path / "model")
    images = noise_images(tmp_path / "images", [(90, 60), (60, 80), (90, 60)])

    assert detect(tmp_path / "model", images, tmp_path / "out.json", "--size", 96) == 0
    rows, embeddings = saved(tmp_path / "out.json")
    scores = [row["score"] for row in rows]
    labels = [NAMES.index(row["category_id"]) for row in rows]
    assert len(rows) > 30
    assert np.std(scores) > 3e-4
    assert probabilities(embeddings)[range(len(rows)), labels] == pytest.approx(scores, abs=1e-5)


def test_a_backbone_without_a_trained_head_is_refused(tmp_path, caplog):
    model, processor, _ = tiny_model("Detr")
    model.model.save_pretrained(tmp_path / "model")
    processor.save_pretrained(tmp_path / "model")
    images = noise_images(tmp_path / "images", [(64, 64)])
    assert detect(tmp_path / "model", images, tmp_path / "out.json") == 2
    assert "of the model's weights" in caplog.text


def padded(family, folder):
    """A tiny model whose processor fits an image into 64 × 64 and pads the rest."""
    model, processor, _ = tiny_model(family)
    model.save_pretrained(folder)
    size, pad = {"max_height": 64, "max_width": 64}, {"height": 64, "width": 64}
    processor = type(processor)(size=size, do_pad=True, pad_size=pad)
    processor.save_pretrained(folder)
    return model, processor


@pytest.mark.parametrize("family", ["Detr", "RTDetr", "Yolos"])
def test_boxes_are_fractions_of_the_padded_input(tmp_path, family):
    from PIL import Image

    model, processor = padded(family, tmp_path / "model")
    images = noise_images(tmp_path / "images", [(200, 100)])
    assert detect(tmp_path / "model", images, tmp_path / "out.json") == 0
    outputs = model(**processor(images=Image.open(images / "frame_0.png"), return_tensors="pt"))
    # The image fills the upper half, so the whole input is 200 × 200 of its pixels.
    (whole,) = processor.post_process_object_detection(outputs, 0.05, [(200, 200)])
    left, top, right, bottom = whole["boxes"][whole["scores"].argmax()].tolist()
    best = saved(tmp_path / "out.json")[0][0]
    assert best["bbox"] == pytest.approx([left, top, right - left, bottom - top], abs=0.01)


def test_a_size_above_the_padding_scales_the_padding(tmp_path):
    padded("RTDetr", tmp_path / "model")
    images = noise_images(tmp_path / "images", [(200, 100)])
    assert detect(tmp_path / "model", images, tmp_path / "out.json", "--size", 128) == 0
    assert saved(tmp_path / "out.json")[0]


def test_a_size_that_the_model_cannot_take_is_refused(tmp_path, caplog):
    model, processor, _ = tiny_model("RTDetr")
    model.save_pretrained(tmp_path / "model")
    processor.save_pretrained(tmp_path / "model")
    images = noise_images(tmp_path / "images", [(64, 64)])
    assert detect(tmp_path / "model", images, tmp_path / "out.json", "--size", 100) == 2
    assert "at --size 100" in caplog.text
    assert not (tmp_path / "out.json").exists()
