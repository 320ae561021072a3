"""Pictures for the report: an activation map over its image, and a measured top view."""

import io

import numpy as np
from PIL import Image, ImageDraw

from abduce.audit.vision.geometry import Plan

_GLOW = (255, 196, 0)


def map_figure(picture: Image.Image, activation: np.ndarray) -> bytes:
    """The picture in grey, glowing where the head looked."""
    strength = Image.fromarray((190 * activation / activation.max()).astype(np.uint8))
    strength = strength.resize(picture.size, Image.Resampling.BICUBIC)
    grey = picture.convert("L").point(lambda value: 0.8 * value).convert("RGB")
    return png(Image.composite(Image.new("RGB", picture.size, _GLOW), grey, strength))


def plan_figure(plan: Plan, side: int = 200) -> bytes:
    """The silhouette's edge, or the key points' diamond, with the lines that were measured."""
    points = np.r_[plan.points, plan.edge]
    points = points - (points.min(0) + points.max(0)) / 2
    points = points * (0.46 * side / np.abs(points).max()) + side / 2
    image = Image.new("RGB", (side, side), "white")
    pen = ImageDraw.Draw(image)
    if len(plan.edge):
        pen.point(points[4:].ravel().tolist(), "black")
    else:
        pen.polygon(points[[0, 2, 1, 3]].ravel().tolist(), outline="black")
    for line in points[:4].reshape(2, 4).tolist():
        pen.line(line, "#2457a6", 2)
    return png(image)


def png(image: Image.Image) -> bytes:
    stream = io.BytesIO()
    image.quantize(64).save(stream, "PNG")
    return stream.getvalue()
