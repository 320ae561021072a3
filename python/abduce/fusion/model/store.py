"""The model folder: a manifest, rule files and arrays. Nothing in it can run code."""

import io
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from abduce.fusion.model.learned import Learned
from abduce.fusion.model.rule_files import RuleFiles, file_stems
from abduce.program.language.source import Source
from abduce.support.errors import InputError
from abduce.support.files import read_text
from abduce.support.outputs import Folder, replacing_folder

FORMAT = 1
MANIFEST = "manifest.json"
_KIND = "abduce fusion model"


def is_model(folder: Path) -> bool:
    return (folder / MANIFEST).is_file()


def save(folder: Path, learned: Learned, rules: RuleFiles) -> None:
    with replacing_folder(folder, Folder.MODEL) as draft:
        for path, source in rules.items():
            (draft / "rules" / path).parent.mkdir(parents=True, exist_ok=True)
            (draft / "rules" / path).write_text(source.text, encoding="utf-8")
        (draft / "arrays").mkdir()
        tree = asdict(learned)
        stems = file_stems([member.name for member in learned.members])
        members = zip(tree.pop("members"), stems, strict=True)
        manifest = {
            "kind": _KIND,
            "format": FORMAT,
            **{key: _stored(value, draft, key) for key, value in tree.items()},
            "members": [_stored(member, draft, f"model.{stem}") for member, stem in members],
        }
        (draft / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")


def _stored(value: Any, folder: Path, name: str) -> Any:
    """The value with each array written to a file and replaced by a reference to it."""
    if isinstance(value, dict):
        return {key: _stored(part, folder, f"{name}.{key}") for key, part in value.items()}
    if not isinstance(value, np.ndarray):
        return value
    np.save(path := folder / "arrays" / f"{name}.npy", value, allow_pickle=False)
    return {"array": path.name, "crc32": zlib.crc32(path.read_bytes())}


def load(folder: Path) -> tuple[Learned, RuleFiles]:
    if not is_model(folder):
        cause = f"it has no {MANIFEST}" if folder.exists() else "there is no such folder"
        raise InputError(f"{folder}: is not a model made by `abduce fit`: {cause}")

    def array(_kind: type, reference: Any) -> Any:
        if not isinstance(reference, dict):  # msgspec adds the place to a TypeError.
            raise TypeError(f"Expected a reference to an array, got `{type(reference).__name__}`")
        path = folder / "arrays" / Path(str(reference.get("array"))).name
        if not path.is_file() or zlib.crc32(data := path.read_bytes()) != reference.get("crc32"):
            raise InputError(f"{path} is missing or damaged; fit the model again")
        return np.load(io.BytesIO(data), allow_pickle=False)

    try:
        manifest = msgspec.json.decode(read_text(folder / MANIFEST), type=dict)
        if manifest.get("kind") != _KIND:
            raise InputError(f"{folder}: is not a model made by `abduce fit`")
        if manifest.get("format") != FORMAT:
            raise InputError(
                f"{folder / MANIFEST}: has format {manifest.get('format')}, and this abduce "
                f"reads format {FORMAT}; upgrade abduce"
            )
        learned = msgspec.convert(manifest, Learned, dec_hook=array)
    except (msgspec.MsgspecError, RecursionError) as error:
        raise InputError(f"{folder / MANIFEST}: {error}") from None
    rules = folder / "rules"
    files = [path for path in sorted(rules.rglob("*.lp")) if not path.name.startswith(".")]
    if not files:
        raise InputError(f"{rules}: has no rule files; fit the model again")
    return learned, {path.relative_to(rules).as_posix(): Source.read(path) for path in files}
