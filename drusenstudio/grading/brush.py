"""Turns a pointer's path into pixels."""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

Dab = tuple[float, float, float]
"""(row, col, radius_px). Pixel (0, 0) covers 0 to 1 on both axes."""


def brush_patch(path: Sequence[Dab], shape: tuple[int, int]) -> tuple[np.ndarray, tuple[int, int]]:
    """The pixels within `shape` whose centres the brush passed over, and their origin."""
    dabs = np.array([path[0], *path])
    dabs[:, 2] = np.maximum(dabs[:, 2], 0.71)  # so that any click covers a pixel

    def bounds(part: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        low = np.floor((part[:, :2] - part[:, 2:]).min(axis=0))
        high = np.ceil((part[:, :2] + part[:, 2:]).max(axis=0))
        return np.clip(low, 0, shape).astype(int), np.clip(high, 0, shape).astype(int)

    origin, end = bounds(dabs)
    patch = np.zeros(end - origin, bool)
    for start, stop in pairwise(dabs):
        low, high = bounds(np.array([start, stop]))
        rows = np.arange(low[0], high[0])[:, None] + 0.5 - start[0]
        cols = np.arange(low[1], high[1]) + 0.5 - start[1]
        down, across, growth = stop - start
        along = np.clip((rows * down + cols * across) / (down**2 + across**2 + 1e-9), 0, 1)
        covered = np.hypot(rows - along * down, cols - along * across) <= start[2] + along * growth
        (top, left), (bottom, right) = low - origin, high - origin
        patch[top:bottom, left:right] |= covered
    return patch, (int(origin[0]), int(origin[1]))


def lasso_patch(path: Sequence[Dab], shape: tuple[int, int]) -> tuple[np.ndarray, tuple[int, int]]:
    """The pixels that the path encloses, once it is closed, and their origin."""
    points = np.array(path)[:, :2]
    origin, end = (
        np.clip(x, 0, shape).astype(int)
        for x in (np.floor(points.min(axis=0)), np.ceil(points.max(axis=0)))
    )
    patch = np.zeros(end - origin, np.uint8)
    if patch.size and len(points) > 2:
        cv2.fillPoly(
            patch, [np.rint((points - origin - 0.5)[:, ::-1] * 16).astype(np.int32)], (1,), shift=4
        )
    return patch.view(bool), (int(origin[0]), int(origin[1]))
