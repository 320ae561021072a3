import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from abduce.support.errors import InputError

pytestmark = pytest.mark.heavy
EXAMPLE = Path(__file__).parents[2] / "examples" / "audit_images"


def test_the_example(tmp_path):
    from abduce.audit.vision.model import VisionModel

    subprocess.run([sys.executable, EXAMPLE / "run.py", tmp_path], check=True)
    lines = (tmp_path / "verdicts.jsonl").read_text().splitlines()
    verdicts = {verdict["id"]: verdict for verdict in map(json.loads, lines)}
    blamed = {
        k: v["suspects"][0]["field"] for k, v in verdicts.items() if v["verdict"] != "coherent"
    }
    assert blamed == {
        "wrong-count": "engines",
        "wrong-thrust": "thrust_per_engine_n",
        "wrong-wing": "wing_position",
        "wrong-length": "length_m",
    }
    assert verdicts["damaged-image"]["strata"]["image"]["verdict"] == "unchecked"
    assert (tmp_path / "report.html").read_text().count("data:image/png") == 4 * 2 + 2

    model = VisionModel.load(tmp_path / "heads")
    noise = np.random.default_rng(0).integers(0, 256, (168, 280, 3), np.uint8)
    for unrelated in (Image.fromarray(noise), Image.new("RGB", (280, 168), "skyblue")):
        assert not model.read(unrelated).familiar


def test_the_grounding_axiom_is_gated_by_assertion_visibility_and_the_mask():
    import torch

    from abduce.audit.vision.network import grounding_truth

    maps = torch.tensor([[1.0, 0], *[[0, 1.0]] * 4], requires_grad=True)
    masks = torch.tensor([*[[1.0, 0]] * 4, [0, 0]])
    asserted = torch.tensor([1.0, 1, 0, 1, 1], requires_grad=True)
    truth = grounding_truth(maps, masks, asserted, torch.tensor([1.0, 1, 1, 0, 1]))
    assert truth.tolist() == pytest.approx([1, 0, 1, 1, 1], abs=1e-5)
    truth.sum().backward()
    assert asserted.grad is None
    assert not maps.grad[2:].any()


def test_grounding_draws_a_map_away_from_a_shortcut():
    """The label shows in the part's cell, and more plainly in a corner."""
    import torch

    from abduce.audit.vision.learning import ImageExamples, Settings, learn

    random = torch.Generator().manual_seed(0)
    labels, places = torch.arange(200) % 2, torch.randint(1, 25, (200,), generator=random)
    cells, rows = 0.1 * torch.randn(200, 25, 4, generator=random), torch.arange(200)
    cells[rows, places, 0], cells[rows, places, 1], cells[:, 0, 2] = 1, labels - 0.5, 6 * labels - 3
    masks = torch.nn.functional.one_hot(places, 25).float()[:, None] * (rows < 100)[:, None, None]
    features = cells.reshape(200, 5, 5, 4)
    examples = ImageExamples(
        features, labels[:, None], masks, torch.ones(200, 1), rows.numpy(), [2], [0]
    )
    pointing = [
        (learn(examples, rows, Settings(grounding=weight))(features).maps[:, 0].argmax(1) == places)
        for weight in (0.5, 0)
    ]
    assert pointing[0][100:].float().mean() > 0.95 > 0.5 > pointing[1].float().mean()


def tiny_backbone(folder, kind):
    import transformers

    widths = {"hidden_sizes": [8, 8, 16, 16], "depths": [1] * 4}
    layers = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    options = widths if kind in ("resnet", "convnext") else layers
    config = transformers.AutoConfig.for_model(kind, **options)
    network = transformers.AutoModel.from_config(config)
    network.save_pretrained(folder)
    settings = {"image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    (folder / "preprocessor_config.json").write_text(json.dumps(settings))
    return network


@pytest.mark.parametrize("kind", ["dinov2", "vit", "resnet", "convnext"])
def test_a_backbone_in_a_folder_gives_a_grid(tmp_path, kind):
    from abduce.audit.vision.backbone import Backbone

    tiny_backbone(tmp_path, kind)
    rows, columns, channels = Backbone(str(tmp_path)).features(Image.new("RGB", (224, 112))).shape
    assert (columns, channels) == (2 * rows, 32)


def test_a_backbone_that_needs_its_own_code_or_a_pickle_is_refused(tmp_path):
    import torch

    from abduce.audit.vision.backbone import Backbone

    torch.save(tiny_backbone(tmp_path, "dinov2").state_dict(), tmp_path / "pytorch_model.bin")
    (tmp_path / "model.safetensors").unlink()
    with pytest.raises(InputError, match="safetensors"):
        Backbone(str(tmp_path))
    (tmp_path / "own.py").write_text("raise AssertionError('this ran')")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.C", "AutoModel": "own.M"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match="its model type is own"):
        Backbone(str(tmp_path))


def test_heads_train_without_masks_past_a_damaged_image_and_reload(tmp_path, caplog):
    import shutil

    from abduce.audit.knowledge import load_knowledge
    from abduce.audit.vision import fit_heads
    from abduce.audit.vision.drawn.scenes import write_folder
    from abduce.audit.vision.model import VisionModel

    tiny_backbone(tmp_path / "backbone", "dinov2")
    write_folder(tmp_path / "set", range(4), 4)
    shutil.rmtree(tmp_path / "set" / "masks")
    damaged, sound, *_ = (tmp_path / "set" / "images").iterdir()
    damaged.write_bytes(b"")
    options = {"backbone": str(tmp_path / "backbone"), "size": (56, 42), "epochs": 1}
    model = fit_heads(tmp_path / "set", load_knowledge("aircraft"), **options)
    assert damaged.name in caplog.text
    model.save(tmp_path / "heads")
    (tmp_path / "backbone").rename(tmp_path / "moved")
    loaded, picture = (
        VisionModel.load(tmp_path / "heads", str(tmp_path / "moved")),
        model.picture(sound),
    )
    assert loaded.read(picture).posteriors == model.read(picture).posteriors

    tiny_backbone(tmp_path / "other", "dinov2")
    with pytest.raises(InputError, match="trained on another"):
        VisionModel.load(tmp_path / "heads", str(tmp_path / "other"))
    (tmp_path / "heads" / "heads.safetensors").write_bytes(b"")
    with pytest.raises(InputError, match="is damaged"):
        VisionModel.load(tmp_path / "heads")
