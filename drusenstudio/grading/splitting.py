"""Splits confluent outlines into the drusen that are counted, without changing their area.

A split is a set of seams: lines of pixels that would part an outline if they were taken out.
Each pixel of a seam belongs to a druse beside it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

import cv2
import numpy as np

from drusenstudio.grading.necks import borders, necks, with_margin
from drusenstudio.grading.outlining import Patch

_SLIVER_AREA_PX = 6  # at the working scale


class Edit(IntEnum):
    """A grader's word on a split. The values follow those of `Mark`, as both are strokes."""

    CUT = 4
    JOIN = 5


@dataclass(frozen=True, eq=False)
class Split:
    """How to split a mask: at its necks, and by the uint8 `edits` of the grader, if there are any.

    A `frozen` split has its cuts for seams, and no others.
    """

    edits: np.ndarray | None = None
    frozen: bool = False


WHOLE = Split(frozen=True)
"""Counts each connected outline as one."""


@dataclass(frozen=True, eq=False)
class Pieces:
    """A mask's separate patches, which cover each of its pixels once, and the seams between them.

    The patches are called `drusen`, whatever lesion the mask shows.
    """

    drusen: list[Patch]
    seams: list[Patch]


def split_mask(mask: np.ndarray, split: Split, px_per_working_px: float = 1.0) -> Pieces:
    """Split a bool mask. Pixels that touch at a corner belong together."""
    pieces, outlines = Pieces([], []), list(_outlines(mask))
    found = {} if split.frozen else necks([pixels for pixels, _ in outlines], px_per_working_px)
    for place, (outline, (top, left)) in enumerate(outlines):
        box = np.s_[top : top + outline.shape[0], left : left + outline.shape[1]]
        edits = None if split.edits is None else split.edits[box]
        seams = found.get(place)
        if edits is not None and edits.any():
            cuts = outline & (edits == Edit.CUT.value)
            seams = cuts if seams is None else cuts | (seams & (edits != Edit.JOIN.value))
        sliver_px = 0 if split.frozen else _SLIVER_AREA_PX * px_per_working_px**2
        if seams is not None and (parted := _parted(outline, seams, sliver_px)):
            pieces.drusen.extend((one, (top + row, left + col)) for one, (row, col) in parted[0])
            pieces.seams.append((parted[1], (top, left)))
        else:
            pieces.drusen.append((outline, (top, left)))
    pieces.drusen.sort(key=lambda druse: druse[1])
    return pieces


def numbered(patches: Sequence[Patch], shape: tuple[int, ...]) -> np.ndarray:
    """An array with each patch's place in the list, counted from 1, and 0 elsewhere."""
    numbers = np.zeros(shape, np.uint16 if len(patches) < 2**16 else np.float32)
    for number, (pixels, (top, left)) in enumerate(patches, 1):
        numbers[top : top + pixels.shape[0], left : left + pixels.shape[1]][pixels] = number
    return numbers


def crosses_a_seam(numbers: np.ndarray, stroke: Patch) -> bool:
    """Whether a stroke passes over a line between two of the numbered drusen."""
    pixels, (top, left) = stroke
    under = numbers[top : top + pixels.shape[0], left : left + pixels.shape[1]]
    return bool(pixels.size and borders(under * pixels).any())


def _outlines(mask: np.ndarray) -> Iterator[Patch]:
    """Each connected part of a mask. Tracing them is quicker than labelling a large photograph."""
    mask = np.ascontiguousarray(mask).view(np.uint8)
    contours, nesting = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for place, contour in enumerate(contours):
        if nesting[0, place, 3] < 0:  # it is not a hole
            left, top, cols, rows = cv2.boundingRect(contour)
            part, (x, y) = mask[top : top + rows, left : left + cols].copy(), contour[0, 0]
            cv2.floodFill(part, None, (int(x) - left, int(y) - top), (2,), flags=8)
            yield part == 2, (top, left)


def _parted(
    outline: np.ndarray, seams: np.ndarray, sliver_px: float
) -> tuple[list[Patch], np.ndarray] | None:
    """The drusen between an outline's seams, and the seams with the slivers that they cut off.

    It is None if the seams leave the outline in one piece.
    """
    cores = with_margin((outline > seams).view(np.uint8), 1)
    parts = sorted(_outlines(cores), key=lambda part: part[1])
    parts = [part for part in parts if np.count_nonzero(part[0]) >= sliver_px]
    if len(parts) < 2:
        return None
    numbers = numbered(parts, cores.shape)
    seams = outline & (numbers[1:-1, 1:-1] == 0)
    flat, cols = numbers.ravel(), numbers.shape[1]
    waiting = np.flatnonzero(with_margin(seams.view(np.uint8), 1).view(bool))
    around = (np.arange(-1, 2)[:, None] * cols + np.arange(-1, 2)).ravel()
    reach = 0
    while len(waiting):  # each round gives a druse the seam's pixels that touch it
        flat[waiting] = flat[waiting[:, None] + around].max(axis=1)
        waiting, reach = waiting[flat[waiting] == 0], reach + 1
    drusen = []
    for number, (core, (top, left)) in enumerate(parts, 1):
        bottom, right = top + core.shape[0] + reach, left + core.shape[1] + reach
        top, left = max(top - reach, 0), max(left - reach, 0)
        druse = numbers[top:bottom, left:right] == number
        x, y, width, height = cv2.boundingRect(druse.view(np.uint8))
        drusen.append((druse[y : y + height, x : x + width], (top + y - 1, left + x - 1)))
    return drusen, seams
