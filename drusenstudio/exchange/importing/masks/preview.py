"""Shows where one class of a set of masks lies on its photograph."""

from pathlib import Path

import cv2
import numpy as np

from drusenstudio.exchange.importing.masks.mask_set import MaskSet
from drusenstudio.fundus.field import resize
from drusenstudio.fundus.reading import read_photo
from drusenstudio.render.overlay import Style, draw_overlay


def preview(masks: MaskSet, name: str, photo: Path, within: tuple[int, int]) -> np.ndarray:
    """The photograph as RGB that fits `within` (rows, cols), with the class filled in."""
    pixels = read_photo(photo)
    rows, cols = pixels.shape[:2]
    scale = min(within[0] / rows, within[1] / cols)
    size = max(1, round(rows * scale)), max(1, round(cols * scale))
    where = masks.where(name, photo, (rows, cols)).view(np.uint8) * np.uint8(255)
    small = cv2.resize(where, size[::-1], interpolation=cv2.INTER_AREA) > 0  # no speck is lost
    return draw_overlay(resize(pixels, size), small, None, False, Style(fill=True))
