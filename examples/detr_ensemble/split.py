"""Deal a COCO dataset's images in turn to OUT/fit and OUT/test: split.py DATASET.json OUT."""

import json
import sys
from pathlib import Path

dataset = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8-sig"))
for start, part in enumerate(("fit", "test")):
    images = sorted(dataset["images"], key=lambda image: image["id"])[start::2]
    ids = {image["id"] for image in images}
    boxes = [box for box in dataset["annotations"] if box["image_id"] in ids]
    folder = Path(sys.argv[2], part)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "truth.json").write_text(
        json.dumps(dataset | {"images": images, "annotations": boxes})
    )
