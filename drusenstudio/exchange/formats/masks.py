"""Photographs and PNG masks at full size."""

import io
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from drusenstudio.exchange.dataset import Dataset
from drusenstudio.exchange.manifest import Manifest
from drusenstudio.fundus.reading import MASK_LEVELS, MASK_NOTE
from drusenstudio.parallel import Progress
from drusenstudio.render.overlay import encode


def _png(marks: np.ndarray) -> bytes:
    stored, note = io.BytesIO(), PngInfo()
    note.add_text(*MASK_NOTE)
    Image.fromarray(MASK_LEVELS[marks]).save(stored, "PNG", pnginfo=note, compress_level=3)
    return stored.getvalue()


def write(dataset: Dataset, folder: Path, progress: Progress | None) -> None:
    with Manifest(dataset, folder) as manifest:
        for item in dataset.items(progress):
            manifest.add(
                item,
                photo=(f"images/{item.name}.png", encode(dataset.pixels(item), ".png")),
                mask=(f"masks/{item.name}.png", _png(item.marks)),
            )
