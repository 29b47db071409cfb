"""Finds the druse under a click."""

import cv2
import numpy as np

from drusenstudio.grading.details import Point

_REACH_PX, _SNAP_PX = 48, 2  # at the working scale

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


def outline_at(photo: np.ndarray, point: Point, px_per_working_px: float) -> Patch | None:
    """The bright spot at the point, cut at half its height above its surroundings."""
    (row, col), reach = np.rint(point).astype(int), round(_REACH_PX * px_per_working_px)
    if not (0 <= row < photo.shape[0] and 0 <= col < photo.shape[1]):
        return None
    top, left = max(row - reach, 0), max(col - reach, 0)
    near = photo[top : row + reach + 1, left : col + reach + 1, 1].astype(np.float32)
    green = cv2.GaussianBlur(near, (0, 0), px_per_working_px)
    distance = np.hypot(
        *np.ogrid[top - row : top - row + len(green), left - col : left - col + green.shape[1]]
    )
    peak = np.unravel_index(
        np.where(distance <= _SNAP_PX * px_per_working_px + 0.5, green, -1).argmax(), green.shape
    )
    floor = np.percentile(green[distance < 0.6 * reach], 35)
    if green[peak] - floor < 0.05 * (floor + 10):
        return None
    # Where half height runs into the neighbours, a higher cut parts it from them.
    for height in (0.5, 0.6, 0.7, 0.8):
        found = component_at(
            green > floor + height * (green[peak] - floor), (float(peak[0]), float(peak[1])), 0
        )
        if found and max(found[0].shape) < reach:
            return found[0], (int(top + found[1][0]), int(left + found[1][1]))
    return None
