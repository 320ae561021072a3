"""Trained heads with their backbone: reading an image, and the folder that stores them."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
import safetensors.torch
import torch
from PIL import Image

from abduce.audit.vision.backbone import Backbone
from abduce.audit.vision.declarations import Predicate
from abduce.audit.vision.network import Heads
from abduce.audit.vision.pictures import fitted, open_image
from abduce.audit.vision.readings import Reading
from abduce.support.errors import InputError
from abduce.support.files import read_text
from abduce.support.outputs import Folder, replacing_folder

MARKER = "heads.json"
FORMAT = 1
Side = Annotated[int, msgspec.Meta(ge=32, le=1024)]


class Head(msgspec.Struct):
    predicate: Predicate
    values: list[str]
    temperature: Annotated[float, msgspec.Meta(gt=0)] = 1.0
    accuracy: float | None = None
    """Mean recall of the values, on families that were held out."""


@dataclass(frozen=True)
class Description:
    format: int
    backbone: str
    fingerprint: float
    size: tuple[Side, Side]
    heads: dict[str, Head]
    parts: list[str]


@dataclass(frozen=True)
class Basis:
    """The main directions of a backbone's features, which shrink them for the heads."""

    mean: torch.Tensor
    directions: torch.Tensor

    def reduce(self, features: np.ndarray) -> torch.Tensor:
        return (torch.from_numpy(features).float() - self.mean) @ self.directions


def gist(features: np.ndarray) -> torch.Tensor:
    """A unit vector for a whole image."""
    return torch.nn.functional.normalize(torch.from_numpy(features).float().mean((0, 1)), dim=0)


@dataclass(frozen=True)
class Memory:
    """Training images' gists, each with the cosine distance within which an image is familiar."""

    gists: torch.Tensor
    radii: torch.Tensor

    def knows(self, features: np.ndarray) -> bool:
        return bool((1 - self.gists @ gist(features) <= self.radii).any())


@dataclass(frozen=True)
class VisionModel:
    description: Description
    backbone: Backbone
    basis: Basis
    network: Heads
    memory: Memory

    @property
    def predicates(self) -> dict[str, Predicate]:
        return {name: head.predicate for name, head in self.description.heads.items()}

    def picture(self, path: Path) -> Image.Image:
        return fitted(open_image(path, self.description.size), self.description.size)

    def read(self, picture: Image.Image) -> Reading:
        features, heads = self.backbone.features(picture), self.description.heads
        with torch.inference_mode():
            output = self.network.eval()(self.basis.reduce(features)[None])
        posteriors = {}
        for (name, head), logits in zip(heads.items(), output.logits, strict=True):
            shares = (logits[0].double() / head.temperature).softmax(0).tolist()
            posteriors[name] = dict(zip(head.values, shares, strict=True))
        maps = output.maps[0].reshape(-1, *features.shape[:2]).numpy()
        visibility = output.visibility[0].sigmoid().tolist()
        return Reading(
            posteriors,
            dict(zip(heads, maps, strict=True)),
            dict(zip(self.description.parts, visibility, strict=True)),
            self.memory.knows(features),
        )

    def save(self, folder: Path) -> None:
        tensors = self.network.state_dict() | vars(self.basis) | vars(self.memory)
        with replacing_folder(folder, Folder.HEADS) as draft:
            (draft / MARKER).write_bytes(msgspec.json.format(msgspec.json.encode(self.description)))
            contiguous = {name: tensor.contiguous() for name, tensor in tensors.items()}
            (draft / "heads.safetensors").write_bytes(safetensors.torch.save(contiguous))

    @classmethod
    def load(cls, folder: Path, backbone: str | None = None) -> "VisionModel":
        """Load stored heads. `backbone` says where their backbone is, if it has moved."""
        text = read_text(folder / MARKER)
        try:
            if (found := msgspec.json.decode(text, type=dict).get("format")) != FORMAT:
                raise InputError(f"{folder}: has format {found}, not {FORMAT}; train it again")
            description = msgspec.json.decode(text, type=Description)
            tensors = safetensors.torch.load((folder / "heads.safetensors").read_bytes())
            basis = Basis(tensors.pop("mean"), tensors.pop("directions"))
            memory = Memory(tensors.pop("gists"), tensors.pop("radii"))
            counts = [len(head.values) for head in description.heads.values()]
            network = Heads(basis.directions.shape[1], counts, len(description.parts))
            network.load_state_dict(tensors)
        except (msgspec.DecodeError, safetensors.SafetensorError, KeyError, RuntimeError) as error:
            raise InputError(f"{folder}: is damaged: {str(error).splitlines()[0]}") from None
        loaded = Backbone(backbone or description.backbone)
        if not math.isclose(loaded.fingerprint, description.fingerprint, rel_tol=1e-5):
            raise InputError(
                f"backbone {loaded.name}: the heads in {folder} were trained on another"
            )
        return cls(description, loaded, basis, network, memory)
