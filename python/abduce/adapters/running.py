"""Running a detector over many images, in batches, with progress saved as it goes."""

import itertools
import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from operator import attrgetter
from typing import Any

import numpy as np

from abduce.adapters.detector import Detector, Found, checked
from abduce.adapters.images import Picture
from abduce.adapters.journal import Journal, stamp
from abduce.scene.data import Detections
from abduce.scene.naming import id_array
from abduce.support.errors import InputError
from abduce.support.progress import progress

log = logging.getLogger(__name__)

Refuse = Callable[[InputError], None]
"""Told of each image that cannot be read. The image is left out if this returns."""


def detect(
    detector: Detector,
    pictures: Sequence[Picture],
    journal: Journal,
    refuse: Refuse,
    *,
    min_score: float,
    batch_size: int,
) -> Detections:
    """Every picture's detections, labelled by place among the detector's classes."""

    def predict(batch: Sequence[tuple[Picture, Any]]) -> dict[str, Found]:
        results = detector.predict([image for _, image in batch])
        if len(results) != len(batch):
            raise InputError(
                f"{batch[0][0].path}: the detector returned {len(results)} results"
                f" for {len(batch)} images"
            )
        return {
            keys[picture]: checked(result, detector.class_count, min_score, picture.path)
            for (picture, _), result in zip(batch, results, strict=True)
        }

    keys = {picture: f"{stamp([picture.path])} {picture.upright}" for picture in pictures}
    done = {picture for picture in pictures if keys[picture] in journal}
    if done:
        # A model also depends on files that the user did not name, such as a base config.
        sample = max(done, key=lambda picture: len(journal[keys[picture]]["scores"]))
        if _alike(journal[keys[sample]], predict([(sample, sample.open())])[keys[sample]]):
            log.info("resuming: %d of %d images are done", len(done), len(pictures))
        else:
            log.warning("the model has changed since the interrupted run; starting again")
            journal.clear()
            done = set()

    batches = _batches([picture for picture in pictures if picture not in done], batch_size)
    for batch in progress(_decoded(batches, refuse), "batches", len(batches)):
        if batch:
            journal.save(predict(batch))
    return _joined({p: journal[keys[p]] for p in pictures if keys[p] in journal})


def _alike(saved: Found, fresh: Found) -> bool:
    """Whether the best scores agree as closely as two runs of one model do."""
    before, now = saved["scores"][:10], fresh["scores"][:10]
    return before.shape == now.shape and np.allclose(before, now, rtol=0, atol=2e-3)


def _batches(pictures: Sequence[Picture], size: int) -> list[list[Picture]]:
    """Batches of one image size each: padding would make a result depend on its neighbours."""
    shape = attrgetter("size")
    groups = (list(group) for _, group in itertools.groupby(sorted(pictures, key=shape), shape))
    return [group[start : start + size] for group in groups for start in range(0, len(group), size)]


def _decoded(batches: list[list[Picture]], refuse: Refuse) -> Iterator[list[tuple[Picture, Any]]]:
    """Each batch with its pixels. The next batch is decoded while the detector has this one."""
    with ThreadPoolExecutor() as pool:
        started = ([(picture, pool.submit(picture.open)) for picture in batch] for batch in batches)
        for batch, _ in itertools.pairwise(itertools.chain(started, [[]])):
            decoded = []
            for picture, pixels in batch:
                try:
                    decoded.append((picture, pixels.result()))
                except InputError as error:
                    refuse(error)
            yield decoded


def _joined(results: dict[Picture, Found]) -> Detections:
    seen = {picture: found for picture, found in results.items() if len(found["scores"])}
    widths = {found["embeddings"].shape[1]: picture for picture, found in seen.items()}
    if len(widths) > 1:
        (first, one), (second, other), *_ = widths.items()
        raise InputError(
            f"the detector returned embeddings {first} wide for {one.path}"
            f" and {second} wide for {other.path}"
        )

    def column(name: str, *width: int) -> Any:
        parts = [found[name] for found in seen.values()]
        return np.concatenate(parts or [np.empty((0, *width), np.float32)])

    box = column("boxes", 4).astype(float)
    box[:, 2:] -= box[:, :2]
    embedding = column("embeddings", 0)
    return Detections(
        image=id_array([picture.id for picture, found in seen.items() for _ in found["scores"]]),
        label=column("labels").astype(np.int64),
        box=box.round(3),
        score=column("scores").astype(float).round(6),
        embedding=embedding if embedding.shape[1] else None,
    )
