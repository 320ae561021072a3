"""Small scenes written out row by row."""

import numpy as np

from abduce.scene.align import align
from abduce.scene.data import Detections, ImageInfo, Truth

CATEGORIES = {1: "a", 2: "b", 3: "c"}


def boxes(rows):
    return np.array([[row[1], 0, 10, 10] for row in rows], float).reshape(-1, 4)


def one_image(truth, **models):
    """True objects are (class, left) and predictions (class, left, score), all 10 by 10."""

    def columns(rows):
        return np.zeros(len(rows), int), np.array([row[0] for row in rows], str), boxes(rows)

    predictions = {
        name: Detections(*columns(rows), score=np.array([row[2] for row in rows]))
        for name, rows in models.items()
    }
    return align(predictions, truth=Truth(*columns(truth), CATEGORIES, {0: ImageInfo()}))
