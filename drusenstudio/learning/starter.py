"""The starter model, which finds drusen before any teaching.

One network outlines whatever looks like a druse at close range. A second, the judge, sees each
outline with its wider surroundings, and strikes out reflexes, choroid, dust, atrophy and exudates.
"""

import cv2
import numpy as np

from drusenstudio.fundus.network import run_network

_CONTEXT_CELLS, _CONTEXT_DESCRIPTORS = 4, 48
_NEIGHBOURHOOD_CELLS, _NEIGHBOURS_SHARE = 10, 0.6
_JUDGES_SAY, _JUDGES_DOUBT = 3.0, 0.25
_OUTLINERS_EXCESS = 0.7  # by itself it outlines too generously, and joins neighbours


def cover_of(outlined: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """The share of each cell that the outliner has marked."""
    return cv2.resize(np.clip(outlined / 4 + 0.5, 0, 1), size, interpolation=cv2.INTER_AREA)


def judge_input(outlined: np.ndarray, descriptors: np.ndarray) -> np.ndarray:
    """What the judges see, as float32 (channels, rows / 8, cols / 8).

    `outlined` is the outliner's log-odds, and `descriptors` is float32 with the shape of the result.
    """
    size = descriptors.shape[:0:-1]
    cover = cover_of(outlined, size)
    peak = cv2.resize(cv2.dilate(outlined, np.ones((5, 5), np.uint8)), size) / 4
    covers = [3 * np.sqrt(cv2.GaussianBlur(cover, (0, 0), cells)) for cells in (0.5, 2, 8)]
    side = 2 * _CONTEXT_CELLS + 1
    context = [
        2 * cv2.blur(cv2.blur(plane, (side, side)), (side, side))
        for plane in descriptors[:_CONTEXT_DESCRIPTORS]
    ]
    return np.concatenate([descriptors, context, covers, [np.maximum(peak, -1)]])


def judge(seen: np.ndarray) -> np.ndarray:
    """The judge's log-odds of drusen for each cell, from the `judge_input`."""
    return run_network("judge-2", seen, step_px=1)[0]


def judged(outlined: np.ndarray, verdict: np.ndarray) -> np.ndarray:
    """The outliner's log-odds, lowered wherever the judge's `verdict` doubts them."""
    verdict, cover = np.clip(verdict, -4, 4), cover_of(outlined, verdict.shape[::-1])
    # Drusen come in crowds, and so do their look-alikes, so each mark shares its neighbours' verdict.
    total, marked = (
        cv2.GaussianBlur(x, (0, 0), _NEIGHBOURHOOD_CELLS) for x in (verdict * cover, cover)
    )
    own, shared = cv2.GaussianBlur(verdict, (0, 0), 1), total / (marked + 0.002)
    verdict = own + _NEIGHBOURS_SHARE * (shared - own) - _JUDGES_DOUBT
    limit = cv2.resize(_JUDGES_SAY * verdict, outlined.shape[::-1])
    return np.minimum(outlined - _OUTLINERS_EXCESS, limit)
