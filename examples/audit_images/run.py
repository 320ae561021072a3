"""Audit records of imaginary airliners against drawn pictures of them.

The first two records are the same, and both have half the thrust that their mass needs. Only the
pictures tell that one has the wrong engine count and the other the wrong thrust.

usage: python examples/audit_images/run.py [FOLDER]
"""

import sys
from pathlib import Path

from abduce.audit.vision.drawn.airframes import Family
from abduce.audit.vision.drawn.scenes import draw, write_folder
from abduce.cli import main as abduce

HERE = Path(__file__).parent

# Families from 160 on are not trained on. 160 has two engines, 161 four, and both a low wing.
# These are clear views: heads trained on so few pictures are unsure of many others.
PICTURES = {
    "wrong-count": draw(Family.numbered(161), 3, occlusion=0),
    "wrong-thrust": draw(Family.numbered(160), 5, occlusion=0),
    "wrong-wing": draw(Family.numbered(160), 4, occlusion=0),
    "sound": draw(Family.numbered(160), 2, occlusion=0),
}


def run(*words: object) -> None:
    print("$ abduce", *words, flush=True)
    if status := abduce([str(word) for word in words]):
        sys.exit(status)


def main(out: Path) -> None:
    # Only jets with two or four engines, to keep this short. `abduce audit draw` has all layouts.
    write_folder(out / "training", [n for n in range(128) if n % 8 < 2], each=12)
    options = "--knowledge", "aircraft", "--epochs", 5, "-o", out / "heads"
    run("audit", "fit-images", out / "training", *options)

    images = out / "images"
    images.mkdir(exist_ok=True)
    for name, scene in PICTURES.items():
        scene.image.save(images / f"{name}.png")
    (images / "damaged-image.png").write_bytes((images / "sound.png").read_bytes()[:500])
    for name in ("wrong-length", "sound"):
        (images / f"{name}.svg").write_bytes((HERE / "top_view.svg").read_bytes())
    evidence = "--images", images, "--heads", out / "heads", "--scale", 1
    outputs = "-o", out / "verdicts.jsonl", "--report", out / "report.html"
    run("audit", "check", "aircraft", HERE / "records.csv", *evidence, *outputs)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else HERE / "out")
