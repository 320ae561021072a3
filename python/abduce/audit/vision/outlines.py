"""Silhouettes from SVG drawings and from masks."""

import io
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from PIL import Image

from abduce.audit.vision.pictures import BadImage, open_image
from abduce.support.errors import require
from abduce.support.files import note_read

MOST_SVG_BYTES = 5_000_000
MOST_SVG_DEPTH = 100
_SVG = "{http://www.w3.org/2000/svg}"
_DRAWN = {"g", "a", "switch", "defs", "symbol", "use", "style", "svg", "clipPath"}
_SHAPES = {"path", "polygon", "polyline", "line", "rect", "circle", "ellipse"}
_SIDE = 1200


def read_outline(path: Path) -> tuple[np.ndarray, float]:
    """Where a file has ink, and how many of its own units (pixels, or viewBox units) a cell is."""
    image, unit = _rendered(path) if path.suffix.lower() == ".svg" else (open_image(path), 1.0)
    if (
        image.has_transparency_data
        and (alpha := np.asarray(image.convert("RGBA"))[..., 3]).min() < 128
    ):
        return alpha >= 64, unit
    values = np.asarray(image if image.mode.startswith(("I", "F")) else image.convert("L"))
    background = np.median(np.r_[values[0], values[-1], values[:, 0], values[:, -1]])
    contrast = np.abs(values - np.float32(background))
    return contrast > contrast.max() / 3, unit


def _rendered(path: Path) -> tuple[Image.Image, float]:
    note_read(path)
    resvg = require("resvg_py", "images")
    try:
        if path.stat().st_size > MOST_SVG_BYTES:
            raise ValueError(f"is larger than {MOST_SVG_BYTES:,} bytes")
        root = ElementTree.parse(path).getroot()
        if root.tag.removeprefix(_SVG) != "svg":
            raise ValueError("is not an SVG drawing")
        _keep_shapes(root, 0)
        box = root.get("viewBox") or f"0 0 {root.get('width')} {root.get('height')}"
        words = re.split(r"[\s,]+", box.replace("px", "").strip())
        sides = [
            float(word) for word in words[2:] if re.fullmatch(r"\+?[\d.]+([eE][+-]?\d+)?", word)
        ]
        if len(sides) != 2 or not all(0 < side < np.inf for side in sides):
            raise ValueError("has no viewBox with a positive width and height")
        unit = max(sides) / _SIDE
        width, height = (str(max(1, round(side / unit))) for side in sides)
        root.attrib.update(viewBox=" ".join(words), width=width, height=height)
        png = resvg.svg_to_bytes(ElementTree.tostring(root, "unicode"), skip_system_fonts=True)
    except (OSError, ValueError, LookupError, ElementTree.ParseError) as error:
        raise BadImage(f"{path}: {getattr(error, 'strerror', None) or error}") from None
    return Image.open(io.BytesIO(png)), unit


def _keep_shapes(element: ElementTree.Element, depth: int) -> None:
    """Drop text, filters and linked images: they are no outline, and no other file is read."""
    if depth > MOST_SVG_DEPTH:
        raise ValueError(f"is nested more than {MOST_SVG_DEPTH} deep")
    kept = _DRAWN | _SHAPES | {"linearGradient", "radialGradient", "stop"}
    element[:] = [child for child in element if child.tag.removeprefix(_SVG) in kept]
    for child in element:
        _keep_shapes(child, depth + 1)
