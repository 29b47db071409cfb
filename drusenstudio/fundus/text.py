"""Finds text that was burnt into a photograph, such as a patient's name. It does not read it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from drusenstudio.fundus.field import resize
from drusenstudio.fundus.network import run_network

Box = tuple[slice, slice]
"""The rows and columns of a part of a photograph."""

_LARGEST_PX, _SMALLEST_PX = 2560, 200
"""The network knows letters of 8 to 56 px, so it looks at each halving between these sizes."""
_TRACE, _DOUBTFUL, _SURE = -1.0, 1.0, 3.0
"""Log-odds: where a line of text ends, and the peaks that make it doubtful and sure."""
_THIN_PX, _THIN_BONUS = 16, 0.8
"""Small print fills only part of the network's 8 px cells, so a thin trace scores too low."""
_SAME_LINE = 0.25
"""A doubtful box that sure ones cover by this share is the same line, seen at another size."""
_DIFFERENCES = np.arange(-255, 256, dtype=np.float32)
_COMPRESSED = 3 * _DIFFERENCES / (24 + np.abs(_DIFFERENCES))


@dataclass(frozen=True)
class Text:
    """Boxes around what is surely text, and around what may be."""

    sure: tuple[Box, ...] = ()
    doubtful: tuple[Box, ...] = ()


def find_text(photo: np.ndarray) -> Text:
    """Find the lines of text in RGB uint8 (rows, cols, 3), whether level or upright."""
    lines = list(scored_lines(photo))
    sure = tuple(box for box, peak in lines if peak >= _SURE)
    covered = mask_of(sure, photo.shape[:2])
    doubtful = (
        box for box, peak in lines if _DOUBTFUL <= peak < _SURE and covered[box].mean() < _SAME_LINE
    )
    return Text(sure, tuple(doubtful))


def mask_of(boxes: Iterable[Box], shape: tuple[int, ...]) -> np.ndarray:
    """A bool mask that is true within the boxes."""
    mask = np.zeros(shape, bool)
    for box in boxes:
        mask[box] = True
    return mask


def text_input(picture: np.ndarray) -> np.ndarray:
    """What the network sees: each colour's difference from its surroundings, (3, rows, cols)."""
    difference = cv2.subtract(picture, cv2.blur(picture, (15, 15)), dtype=cv2.CV_16S)
    return _COMPRESSED[difference.transpose(2, 0, 1) + 255]


def scored_lines(photo: np.ndarray) -> Iterator[tuple[Box, float]]:
    """Each trace of text at each size, with a margin, and the highest log-odds within it."""
    largest = min(max(photo.shape), _LARGEST_PX)
    picture, side = photo, float(largest)
    while side >= min(largest, _SMALLEST_PX):
        step = max(photo.shape) / side
        picture = resize(picture, tuple(round(length / step) for length in photo.shape[:2]))
        (odds,) = run_network("text", text_input(picture))
        _, labels, stats, _ = cv2.connectedComponentsWithStats((odds > _TRACE).view(np.uint8))
        for label, (left, top, width, height, _) in enumerate(stats[1:].tolist(), 1):
            trace = np.s_[top : top + height, left : left + width]
            peak = float(odds[trace][labels[trace] == label].max())
            thin = side == largest and 2 * min(width, height) <= _THIN_PX
            yield _with_margin(trace, 2 * step), peak + (_THIN_BONUS if thin else 0)
        side /= 2


def _with_margin(trace: Box, scale: float) -> Box:
    """Scale a trace to the photograph, with room for tails, accents and a faint last letter."""
    lengths = [side.stop - side.start for side in trace]
    letter = min(*lengths, 24)
    margins = (2 + letter * (1 if length == max(lengths) else 0.3) for length in lengths)
    rows, cols = (
        slice(max(0, round((side.start - margin) * scale)), round((side.stop + margin) * scale))
        for side, margin in zip(trace, margins, strict=True)
    )
    return rows, cols
