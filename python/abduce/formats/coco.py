"""COCO results and dataset files."""

from operator import attrgetter
from pathlib import Path

import msgspec
import numpy as np

from abduce.data import Detections, Id, ImageInfo, Truth
from abduce.errors import InputError
from abduce.files import read_text, replacing_file
from abduce.naming import id_array


class _Result(msgspec.Struct, gc=False):
    image_id: int | str
    category_id: int | str
    bbox: tuple[float, float, float, float]
    score: float


def read_results(path: Path) -> Detections:
    try:
        rows = msgspec.json.decode(read_text(path), type=list[_Result])
    except msgspec.DecodeError as error:
        raise InputError(f"{path}: {error}") from None
    return Detections(
        image=id_array([row.image_id for row in rows]),
        label=id_array([row.category_id for row in rows]),
        box=np.fromiter((v for row in rows for v in row.bbox), float).reshape(-1, 4),
        score=np.fromiter(map(attrgetter("score"), rows), float, len(rows)),
        source=str(path),
    )


def read_dataset(path: Path) -> Truth:
    data = msgspec.json.decode(read_text(path))
    rows = data["annotations"]
    images: dict[Id, ImageInfo] = {
        i["id"]: ImageInfo(i.get("file_name"), i.get("width"), i.get("height"))
        for i in data["images"]
    }
    return Truth(
        image=id_array([row["image_id"] for row in rows]),
        label=id_array([row["category_id"] for row in rows]),
        box=np.array([row["bbox"] for row in rows], float).reshape(-1, 4),
        categories={c["id"]: c["name"] for c in data["categories"]},
        images=images,
        crowd=np.array([row.get("iscrowd", 0) for row in rows], bool),
        source=str(path),
    )


def write_results(path: Path, found: Detections) -> None:
    named = {"image_id": found.image, "category_id": found.label, "bbox": found.box}
    named |= {"score": found.score, **found.attributes}
    columns = {name: values.tolist() for name, values in named.items() if values is not None}
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    with replacing_file(path) as draft:
        draft.write_bytes(msgspec.json.encode(rows))
