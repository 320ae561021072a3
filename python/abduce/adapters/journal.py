"""Results saved after each batch, so that an interrupted run can go on where it stopped."""

import hashlib
import sqlite3
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from abduce.adapters.detector import Found
from abduce.support.errors import InputError

FORMAT = 2


def stamp(files: Iterable[Path]) -> str:
    """Text that changes when one of the files does."""
    return repr(
        [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    )


class Journal:
    """Each image's result under one model and its settings. Any others stay unseen."""

    def __init__(self, path: Path | None, settings: str) -> None:
        self._path, self._settings = path, f"{FORMAT} {settings}"
        try:
            self._database = sqlite3.connect(path or ":memory:")
            self._database.execute(
                "CREATE TABLE IF NOT EXISTS found (key BLOB PRIMARY KEY, width INTEGER, rows BLOB)"
            )
        except sqlite3.Error as error:
            raise InputError(f"{path}: cannot keep progress here: {error}") from None

    def __contains__(self, image: str) -> bool:
        query = "SELECT 1 FROM found WHERE key = ?"
        return self._database.execute(query, [self._key(image)]).fetchone() is not None

    def __getitem__(self, image: str) -> Found:
        query = "SELECT width, rows FROM found WHERE key = ?"
        width, data = self._database.execute(query, [self._key(image)]).fetchone()
        rows = np.frombuffer(data, "<f4").reshape(-1, width)
        return {
            "boxes": rows[:, :4],
            "scores": rows[:, 4],
            "labels": rows[:, 5],
            "embeddings": rows[:, 6:],
        }

    def save(self, results: Mapping[str, Found]) -> None:
        try:
            self._save(results)
        except sqlite3.Error as error:
            raise InputError(f"{self._path}: cannot keep progress here: {error}") from None

    def _save(self, results: Mapping[str, Found]) -> None:
        with self._database:
            for image, found in results.items():
                columns = [found[name] for name in ("boxes", "scores", "labels", "embeddings")]
                rows = np.column_stack(columns).astype("<f4")
                self._database.execute(
                    "REPLACE INTO found VALUES (?, ?, ?)",
                    [self._key(image), rows.shape[1], rows.tobytes()],
                )

    def clear(self) -> None:
        with self._database:
            self._database.execute("DELETE FROM found")

    def close(self) -> None:
        self._database.close()

    def _key(self, image: str) -> bytes:
        return hashlib.sha256(f"{self._settings} {image}".encode()).digest()
