"""Pairs photographs with the mask files that were made for them."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from drusenstudio.errors import InputError
from drusenstudio.exchange.inputs import find_photos, folded
from drusenstudio.fundus.reading import read_mask


class MaskFolder:
    """Masks match by stem. Where a stem repeats, the folders above it must match too."""

    def __init__(self, folder: Path, photos: list[Path]) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder}: no such folder of masks")
        self._folder = folder
        self._masks, self._photos = _by_stem(find_photos([folder])), _by_stem(photos)

    def read(self, photo: Path, shape: tuple[int, int]) -> np.ndarray | None:
        """The photograph's bool mask, or None if it has none."""
        stem = folded(photo.stem)
        masks = [mask for mask in self._masks[stem] if not mask.samefile(photo)]
        if len(masks) > 1 or (masks and len(self._photos[stem]) > 1):
            masks = [mask for mask in masks if self._lies_like(mask, photo)]
            rivals = [
                other for other in self._photos[stem] if masks and self._lies_like(masks[0], other)
            ]
            if len(masks) != 1 or len(rivals) != 1:
                raise InputError(
                    f"{photo}: several photographs or masks are named {photo.stem}, and no mask in "
                    f"{self._folder} is clearly this one's. Give the masks the same subfolders."
                )
        return read_mask(masks[0], shape) if masks else None

    def _lies_like(self, mask: Path, photo: Path) -> bool:
        folders = mask.relative_to(self._folder).parent.parts
        return not folders or photo.absolute().parent.parts[-len(folders) :] == folders


def _by_stem(files: list[Path]) -> defaultdict[str, list[Path]]:
    groups = defaultdict(list)
    for file in files:
        groups[folded(file.stem)].append(file)
    return groups
