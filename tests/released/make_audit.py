"""Makes the audit model and the image heads. Run it with the released code: see README.md."""

import json
import shutil
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
import transformers

from abduce.audit.vision.drawn.scenes import write_folder
from abduce.cli import main
from audit_cases import EXAMPLE, write_pumps
from released.archives import pack


def audit(words):
    assert main(["audit", *words.split()]) == 0


def make_audit():
    write_pumps(Path())
    rows = [
        line.split(",") for line in write_pumps(Path(), "new.csv", seed=1).read_text().split("\n")
    ]
    for number, row in enumerate(rows[1:13]):
        row[3 + number % 6] = str(3 * float(row[3 + number % 6]))
    Path("records.csv").write_text("".join(",".join(row) + "\n" for row in rows[:25]))
    audit("fit fleet.csv --knowledge pumps.toml -o model")
    audit("check model records.csv -o plain.jsonl")
    audit("check model records.csv --alarm -o alarm.jsonl")
    shutil.copytree("model", "edited")
    knowledge = Path("edited/knowledge.toml")
    lines = [line for line in knowledge.read_text().splitlines() if "motor_size" not in line]
    knowledge.write_text("\n".join([*lines, 'low_head = { formula = "head <= 50" }', ""]))
    audit("check edited records.csv -o edited.jsonl")
    shutil.copy(knowledge, "edited.toml")
    pack("audit", "model", "records.csv", "edited.toml", *Path().glob("*.jsonl"))


def make_heads():
    """On a tiny backbone with random weights, which goes into the archive."""
    torch.manual_seed(0)
    config = transformers.ResNetConfig(
        embedding_size=8, hidden_sizes=[8, 8], depths=[1, 1], layer_type="basic"
    )
    transformers.ResNetModel(config).save_pretrained("backbone")
    scaling = {"image_mean": [0.5] * 3, "image_std": [0.25] * 3}
    Path("backbone/preprocessor_config.json").write_text(json.dumps(scaling))
    write_folder(Path("training"), [n for n in range(48) if n % 8 < 2], each=5)
    audit("fit-images training --knowledge aircraft --backbone backbone --size 64x40 -o heads")
    description = Path("heads/heads.json")
    description.write_text(description.read_text().replace(f"{Path.cwd()}/", ""))

    shutil.copy(EXAMPLE / "records.csv", "records.csv")
    ids = [line.split(",")[0] for line in Path("records.csv").read_text().splitlines()[1:5]]
    Path("images").mkdir()
    for name, image in zip(ids, sorted(Path("training/images").iterdir())[::15], strict=True):
        shutil.copy(image, f"images/{name}{image.suffix}")
    audit("check aircraft records.csv --images images --heads heads -o verdicts.jsonl")
    pack("heads", "heads", "backbone", "images", "records.csv", "verdicts.jsonl")


if __name__ == "__main__":
    for make in (make_audit, make_heads):
        with TemporaryDirectory() as folder, chdir(folder):
            make()
