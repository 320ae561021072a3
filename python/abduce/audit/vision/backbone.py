"""A frozen pretrained network that turns an image into a grid of features."""

from pathlib import Path

import numpy as np
import torch
import transformers
from PIL import Image

from abduce.support.errors import InputError
from abduce.support.files import note_read

_ATTENTION = {"dinov2": "sdpa", "vit": "sdpa", "resnet": "eager", "convnext": "eager"}
"""The architectures that are read. Naming the attention keeps a config from choosing a kernel."""


class Backbone:
    """Loaded from a hub name or a folder. Only safetensors are read, and none of its code runs."""

    def __init__(self, name: str) -> None:
        self.name = str(Path(name).resolve()) if Path(name).is_dir() else name
        for file in Path(name).glob("*"):
            note_read(file)
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            kind = transformers.PretrainedConfig.get_config_dict(name)[0].get("model_type")
            if kind not in _ATTENTION:
                raise ValueError(f"its model type is {kind}, not one of {', '.join(_ATTENTION)}")
            self._network = transformers.AutoModel.from_pretrained(
                name,
                trust_remote_code=False,
                use_safetensors=True,
                attn_implementation=_ATTENTION[kind],
            ).float()
            settings = transformers.ImageProcessingMixin.get_image_processor_dict(name)[0]
            self._mean, self._spread = (np.float32(settings[f"image_{k}"]) for k in ("mean", "std"))
        except (OSError, ValueError, KeyError) as error:
            raise InputError(f"backbone {name}: {str(error).splitlines()[0]}") from None
        weights = self._network.named_parameters()
        self.fingerprint = sum(
            float(w.detach().abs().sum()) for name, w in weights if "pooler" not in name
        )
        """The sum of the weights' magnitudes, which tells this network from others."""
        self._options = {"interpolate_pos_encoding": True} if kind == "vit" else {}

    def features(self, image: Image.Image) -> np.ndarray:
        """Features shaped (rows, columns, channels), from a middle layer and the last one.

        Images pass one at a time, so that no result depends on its neighbours in a batch.
        """
        pixels = (np.asarray(image, np.float32) / 255 - self._mean) / self._spread
        with torch.inference_mode():
            batch = torch.from_numpy(pixels).permute(2, 0, 1)[None]
            layers = self._network(batch, output_hidden_states=True, **self._options).hidden_states
            middle, last = (self._grid(layers[k], image) for k in (2 * len(layers) // 3, -1))
            last = torch.nn.functional.interpolate(last, middle.shape[2:], mode="bilinear")
            grids = [grid[0].permute(1, 2, 0) for grid in (middle, last)]
            grids = [torch.nn.functional.layer_norm(grid, grid.shape[2:]) for grid in grids]
            return torch.cat(grids, 2).half().numpy()

    def _grid(self, layer: torch.Tensor, image: Image.Image) -> torch.Tensor:
        if layer.ndim == 4:
            return layer
        columns, rows = (side // self._network.config.patch_size for side in image.size)
        return layer[:, -rows * columns :].mT.reshape(1, -1, rows, columns)
