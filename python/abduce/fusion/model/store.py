"""The model folder: a manifest, rule files and arrays. Nothing in it can run code."""

import io
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from abduce.fusion.model.learned import Learned
from abduce.fusion.model.rule_files import RuleFiles, file_stems, is_users
from abduce.program.language.source import Source
from abduce.support.errors import InputError
from abduce.support.files import read_text
from abduce.support.outputs import Folder, replacing_folder

FORMAT = 2
MANIFEST = "manifest.json"
_KIND = "abduce fusion model"


def is_model(folder: Path) -> bool:
    return (folder / MANIFEST).is_file()


def save(folder: Path, learned: Learned, rules: RuleFiles) -> None:
    with replacing_folder(folder, Folder.MODEL) as draft:
        for path, source in rules.items():
            (draft / "rules" / path).parent.mkdir(parents=True, exist_ok=True)
            (draft / "rules" / path).write_bytes(source.text.encode())
        (draft / "arrays").mkdir()
        tree = asdict(learned)
        stems = file_stems([member.name for member in learned.members])
        members = zip(tree.pop("members"), stems, strict=True)
        manifest = {
            "kind": _KIND,
            "format": FORMAT,
            **{key: _stored(value, draft, key) for key, value in tree.items()},
            "rules": sorted(path for path in rules if not is_users(path)),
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


def load(folder: Path) -> tuple[Learned, dict[str, Source], dict[str, Any]]:
    """With the manifest, and the rule files as they are in the folder."""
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
        if manifest.get("format") not in (1, FORMAT):
            raise InputError(
                f"{folder / MANIFEST}: has format {manifest.get('format')}, and this abduce "
                f"reads formats 1 and {FORMAT}; upgrade abduce"
            )
        if manifest["format"] == 1:
            manifest["networks"] = {name: manifest.get(name) for name in ("context", "joint")}
        learned = msgspec.convert(manifest, Learned, dec_hook=array)
        needed = msgspec.convert(manifest.get("rules", []), list[str])
    except (msgspec.MsgspecError, RecursionError) as error:
        raise InputError(f"{folder / MANIFEST}: {error}") from None
    _check_members(folder, learned)
    rules = folder / "rules"
    paths = {path.relative_to(rules).as_posix(): path for path in sorted(rules.rglob("*.lp"))}
    files = {name: Source.read(path) for name, path in paths.items() if "/." not in f"/{name}"}
    if missing := [name for name in needed if name not in files]:
        raise InputError(
            f"{rules / missing[0]}: is missing: put it back, or fit the model again. "
            "To do without its rules, leave an empty file of that name."
        )
    return learned, files, manifest


def _check_members(folder: Path, learned: Learned) -> None:
    """What was learned of the models together holds for just these."""
    stems = file_stems([member.name for member in learned.members])
    stored = (folder / "arrays").glob("model.*.calibration.npy")
    if unlisted := sorted({path.name.split(".")[1] for path in stored}.difference(stems)):
        raise InputError(
            f"{folder / MANIFEST}: does not list the model {unlisted[0]}, which was fitted with "
            "the others: put it back. To fuse without a model, leave out its predictions."
        )
