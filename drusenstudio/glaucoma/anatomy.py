"""The measures that a clinician reads from a disc's outlines: rim widths and disc size."""

from typing import Literal, NamedTuple, Self

import numpy as np

from drusenstudio.fundus.outlines import Outlines

NOTABLE_ASYMMETRY = 0.2
"""A difference in the vertical ratio between the eyes that few healthy people reach."""
SMALL_DISC_MM, LARGE_DISC_MM = 1.5, 2.2

_SECTOR = np.radians(np.arange(-15, 16, 5))
_EQUAL_WITHIN = 0.01  # of the disc's diameter: finer than any outline is drawn


class Rim(NamedTuple):
    """The rim's width on each side of a disc, as a mean over 30° in disc diameters.

    Nasal and temporal are None if the side is unknown.
    """

    inferior: float
    superior: float
    nasal: float | None
    temporal: float | None

    @classmethod
    def of(cls, outlines: Outlines, temporal: int) -> Self:
        """Measure the rim between these outlines.

        `temporal` is 1 if that side is to the right in the picture, -1 if left, and 0 if unknown.
        """
        widths = []
        for quarter in range(4):
            rim_px = outlines.rim_px(_SECTOR + quarter * np.pi / 2).mean()
            widths.append(float(rim_px / outlines.disc.radius_px / 2))
        right, below, left, above = widths
        sides = {1: (left, right), -1: (right, left), 0: (None, None)}
        return cls(below, above, *sides[temporal])

    @property
    def isnt_breaks(self) -> list[tuple[str, str]] | None:
        """Where inferior ≥ superior ≥ nasal ≥ temporal fails, as (the thinner, the thicker).

        It is empty if the rule holds, and None if the side is unknown.
        """
        if None in self:
            return None
        widths = self._asdict()
        return [
            (first, second)
            for place, first in enumerate(self._fields)
            for second in self._fields[place + 1 :]
            if widths[first] < widths[second] - _EQUAL_WITHIN
        ]

    @property
    def follows_isnt(self) -> bool | None:
        """Whether inferior ≥ superior ≥ nasal ≥ temporal, or None if the side is unknown."""
        breaks = self.isnt_breaks
        return None if breaks is None else not breaks


def disc_size(vertical_mm: float) -> Literal["small", "medium", "large"]:
    """Class a disc by its vertical diameter.

    A large disc has a large cup even in health, and a small one can hide a lost rim.
    """
    if vertical_mm < SMALL_DISC_MM:
        return "small"
    return "large" if vertical_mm > LARGE_DISC_MM else "medium"
