"""Finds the lesion under a click."""

import cv2
import numpy as np

from drusenstudio.grading.details import Point
from drusenstudio.labels import BUILT_IN_LESIONS, DRUSEN, HYPERPIGMENTATION

_REACH_PX, _SNAP_PX = 48, 2  # at the working scale
_DARK_LESIONS = (HYPERPIGMENTATION, "haemorrhage")
_BRIGHT, _DARK = 1, -1

Patch = tuple[np.ndarray, tuple[int, int]]
"""Bool pixels, and the (row, col) of their corner."""


def component_at(mask: np.ndarray, point: Point, snap_px: float) -> Patch | None:
    """The connected part of `mask` at the point, or the nearest within `snap_px` of it."""
    (row, col), reach = np.rint(point).astype(int), int(snap_px) + 1
    top, left = max(row - reach, 0), max(col - reach, 0)
    near = np.argwhere(mask[top : max(row + reach + 1, 0), left : max(col + reach + 1, 0)]) + (
        top,
        left,
    )
    if not len(near):
        return None
    seed = near[np.linalg.norm(near - (row, col), axis=1).argmin()]
    filled = mask.astype(np.uint8)
    x, y, width, height = cv2.floodFill(filled, None, (int(seed[1]), int(seed[0])), (2,), flags=8)[
        3
    ]
    return filled[y : y + height, x : x + width] == 2, (y, x)


def outline_at(
    photo: np.ndarray, point: Point, px_per_working_px: float, lesion: str = DRUSEN
) -> Patch | None:
    """The spot at the point, cut at half its contrast with its surroundings.

    It is bright or dark as the lesion is, and either for a lesion of the user's own.
    """
    shades = (_DARK if lesion in _DARK_LESIONS else _BRIGHT,)
    either = lesion not in BUILT_IN_LESIONS
    # Atrophy and haemorrhages can be far wider than any druse.
    for widening in (1,) if lesion == DRUSEN else (1, 2, 4):
        reach = round(widening * _REACH_PX * px_per_working_px)
        found = _spot(
            photo, point, px_per_working_px, reach, (_BRIGHT, _DARK) if either else shades
        )
        if found:
            return found
    return None


def _spot(
    photo: np.ndarray, point: Point, px_per_working_px: float, reach: int, shades: tuple[int, ...]
) -> Patch | None:
    """The spot that is narrower than `reach`, in whichever of the shades stands out more."""
    row, col = np.rint(point).astype(int)
    if not (0 <= row < photo.shape[0] and 0 <= col < photo.shape[1]):
        return None
    top, left = max(row - reach, 0), max(col - reach, 0)
    near = photo[top : row + reach + 1, left : col + reach + 1, 1].astype(np.float32)
    green = cv2.GaussianBlur(near, (0, 0), px_per_working_px)
    distance = np.hypot(
        *np.ogrid[top - row : top - row + len(green), left - col : left - col + green.shape[1]]
    )
    around = distance < 0.6 * reach
    contrast = green[row - top, col - left] - np.median(green[around])
    level = green * max(shades, key=lambda shade: shade * contrast)
    peak = np.unravel_index(
        np.where(distance <= _SNAP_PX * px_per_working_px + 0.5, level, -np.inf).argmax(),
        level.shape,
    )
    floor = np.percentile(level[around], 35)
    if level[peak] - floor < 0.05 * (abs(floor) + 10):
        return None
    # Where half height runs into the neighbours, a higher cut parts it from them.
    for height in (0.5, 0.6, 0.7, 0.8):
        found = component_at(
            level > floor + height * (level[peak] - floor), (float(peak[0]), float(peak[1])), 0
        )
        if found and max(found[0].shape) < reach:
            return found[0], (int(top + found[1][0]), int(left + found[1][1]))
    return None
