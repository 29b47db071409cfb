"""Photographs and PNG masks at full size. A lesion has no file where it was not graded."""

import hashlib
import io
import re
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from drusenstudio.exchange.exporting.dataset import Dataset, Item
from drusenstudio.exchange.exporting.manifest import Files, Manifest
from drusenstudio.labels import DRUSEN
from drusenstudio.parallel import Progress
from drusenstudio.render.overlay import encode

_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)\d")
"""Names that Windows gives to no folder."""


def folder_name(lesion: str) -> str:
    """A name for a lesion's folder that every file system takes, and that no other lesion has."""
    plain = "_".join(re.findall("[a-z0-9]+", lesion.lower()))
    if plain.replace("_", " ") == lesion.lower() and not _DEVICES.fullmatch(plain):
        return plain
    return f"{plain or 'lesion'}-{hashlib.sha256(lesion.encode()).hexdigest()[:8]}"


def _as_png(item: Item, lesion: str) -> bytes:
    levels = item.mask(lesion) * np.uint8(255)
    levels[item.unknown(lesion)] = 128
    stored, notes = io.BytesIO(), PngInfo()
    notes.add_text("Levels", "0 background, 128 cannot grade, 255 lesion")
    notes.add_text("Lesion", lesion)
    Image.fromarray(levels).save(stored, "PNG", pnginfo=notes, compress_level=3)
    return stored.getvalue()


def write(dataset: Dataset, folder: Path, progress: Progress | None) -> None:
    def make(item: Item) -> Files:
        files = {"photo": (f"images/{item.name}.png", encode(dataset.pixels(item), ".png"))}
        for lesion in item.outlined:
            column, place = "mask", "masks"
            if lesion != DRUSEN:
                column, place = f"{folder_name(lesion)}_mask", f"lesions/{folder_name(lesion)}"
            files[column] = f"{place}/{item.name}.png", _as_png(item, lesion)
        return files

    with Manifest(dataset, folder) as manifest:
        for item, files in dataset.each(make, progress):
            manifest.add(item, files)
