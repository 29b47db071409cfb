"""Shows which drusen are counted apart, and the size class of each."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from drusenstudio.grading.etdrs import Druse
from drusenstudio.grading.necks import borders
from drusenstudio.grading.questions import SIZES
from drusenstudio.render.overlay import Colour

SIZE_COLOURS: dict[str, Colour] = dict(
    zip(SIZES[1:], ((70, 170, 255), (190, 255, 120), (255, 70, 230)), strict=True)
)


def parted(mask: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """A bool mask without the lines between its numbered drusen, so that each is outlined."""
    apart: np.ndarray = mask > borders(numbers)
    return apart


def outlines_by_size(
    mask: np.ndarray, numbers: np.ndarray, drusen: Sequence[Druse], unsized: Colour
) -> list[tuple[np.ndarray, Colour]]:
    """A bool mask for each size class, with its colour and with the large drusen last.

    What was painted since the drusen were numbered has no size yet, and takes the `unsized` colour.
    """
    classes = np.array([0, *(SIZES.index(druse.size) for druse in drusen)], np.uint8)
    class_at = classes[numbers.astype(np.int32)]
    colours = unsized, *SIZE_COLOURS.values()
    return [(mask & (class_at == place), colour) for place, colour in enumerate(colours)]


def size_in_words(druse: Druse) -> str:
    """A druse's shortest diameter and class. It is never rounded up into the next class."""
    shown = round(druse.diameter_um)
    if replace(druse, diameter_um=shown).size != druse.size:
        shown -= 1
    return f"{shown} µm, {druse.size}"
