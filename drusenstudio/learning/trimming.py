"""A grader's own adjustment of a prediction: tighter or wider outlines, and a smallest size."""

from dataclasses import dataclass

import cv2
import numpy as np

from drusenstudio.errors import InputError

_REACH_PX = 6
_SURE_VOTE = 2.5
_LARGEST_SMALLEST_UM = 2000


@dataclass(frozen=True)
class Trim:
    """How to adjust a prediction: the width of its outlines, and the smallest lesion to keep.

    `width` runs from -1, the tightest, to 1. Anything narrower than `smallest_um` is dropped.
    """

    width: float = 0.0
    smallest_um: float = 0.0

    def __post_init__(self) -> None:
        if not (-1 <= self.width <= 1 and 0 <= self.smallest_um <= _LARGEST_SMALLEST_UM):
            raise InputError(
                "an outline's width must lie from -1 to 1, and the smallest size from 0 to "
                f"{_LARGEST_SMALLEST_UM} µm"
            )


def widened(vote: np.ndarray, width: float) -> np.ndarray:
    """The vote with each outline moved out, or in for a negative `width`.

    The threshold moves by a share of the strongest vote nearby. A lesion therefore keeps its core,
    and none appears where there was nothing.
    """
    side = 2 * _REACH_PX + 1
    peak = cv2.dilate(np.clip(vote, 0, _SURE_VOTE), np.ones((side, side), np.uint8))
    return np.minimum(vote, _SURE_VOTE) + np.float32(0.9 * width) * cv2.blur(peak, (3, 3))


def narrower_than(mask: np.ndarray, smallest_px: float) -> np.ndarray:
    """The connected parts of a bool mask whose shortest diameter is under `smallest_px`."""
    _, labels = cv2.connectedComponents(mask.view(np.uint8))
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    # A contour runs through pixel centres, so it is one pixel narrower than its part.
    wide = [one for one in contours if min(cv2.minAreaRect(one)[1]) + 1 >= smallest_px]
    return mask & ~np.isin(labels, [labels[one[0, 0, 1], one[0, 0, 0]] for one in wide])
