"""Tells a true optic disc from a reflection or a pale patch, by the vessels that converge on it.

The locator sees the whole photograph at 192 px, where any bright round thing may pass for a disc.
These checks look at its candidate close up. The disc's own shape also tells which side is temporal.
"""

from typing import NamedTuple

import cv2
import numpy as np

from drusenstudio.fundus.illumination import level
from drusenstudio.fundus.landmarks import Spot
from drusenstudio.fundus.network import describe_picture, network_input, run_network

_SIZE_PX, _RADIUS_PX = 256, 44
_RINGS = ((0, 0.7), (0.7, 1.3), (1.3, 2.0), (2.0, 2.9))  # in radii of the candidate
_DESCRIPTORS = 48
_SURE_OF_SIDE = 2.0

_DOWN, _ACROSS = (np.indices((_SIZE_PX, _SIZE_PX), np.float32) - (_SIZE_PX - 1) / 2) / _RADIUS_PX
_DISTANCE = np.hypot(_DOWN, _ACROSS)


def disc_evidence(picture: np.ndarray, inside: np.ndarray, spot: Spot) -> np.ndarray:
    """For each ring around a candidate: its vessels, how far they point at it, and its descriptors.

    The first row holds them for whole rings, and the second for their right halves less their left.
    """
    zoom, middle = _RADIUS_PX / spot.radius_px, (_SIZE_PX - 1) / 2
    view = np.array([[zoom, 0, middle - zoom * spot.col], [0, zoom, middle - zoom * spot.row]])
    crop, seen = (
        cv2.warpAffine(x, view, (_SIZE_PX,) * 2) for x in (picture, inside * np.uint8(255))
    )
    seen = seen == 255
    corrected = network_input(level(crop, seen), seen)
    vessels, converging = _vessels(corrected[1], cv2.erode(seen.view(np.uint8), np.ones((13, 13))))
    descriptors = describe_picture(crop, seen, corrected)[:_DESCRIPTORS]

    def summary(part: np.ndarray) -> np.ndarray:
        cells, area, strength = part[4::8, 4::8], part.sum() + 50, vessels[part].sum()
        convergence = converging[part].sum() / (strength + 0.02 * area)
        described = descriptors[:, cells].sum(axis=1) / (cells.sum() + 1)
        return np.r_[4 * np.sqrt(strength / area), 4 * convergence, described]

    rings = [seen & (inner <= _DISTANCE) & (outer > _DISTANCE) for inner, outer in _RINGS]
    whole = [summary(ring) for ring in rings]
    lopsided = [summary(ring & (_ACROSS > 0)) - summary(ring & (_ACROSS < 0)) for ring in rings]
    return np.array([np.concatenate(whole), np.concatenate(lopsided)], np.float32)


def _vessels(green: np.ndarray, seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The strength of dark lines, and the same with a sign: positive where they point at the middle."""
    smooth = cv2.GaussianBlur(green, (0, 0), 2)
    xx, xy, yy = (cv2.Sobel(smooth, -1, *order) for order in ((2, 0), (1, 1), (0, 2)))
    elongation = np.hypot(xx - yy, 2 * xy)
    strength = np.maximum(np.minimum(elongation, xx + yy), 0) * seen
    # The cosine of twice the angle between a line's normal and the way to the middle.
    crossing = ((xx - yy) * (_ACROSS**2 - _DOWN**2) + 4 * xy * _ACROSS * _DOWN) / _DISTANCE**2
    return strength, -strength * crossing / (elongation + 1e-6)


class DiscCheck(NamedTuple):
    """Whether a candidate is an optic disc, and which way it faces.

    `temporal` is 1 if the fovea must lie to the right, -1 if to the left, and 0 if unsure.
    """

    is_disc: bool
    temporal: int


def check_disc(picture: np.ndarray, inside: np.ndarray, spot: Spot) -> DiscCheck:
    """Check the locator's candidate in a working picture."""
    if spot.radius_px > max(inside.shape) / 5:  # a crop of the disc shows nothing around it
        return DiscCheck(True, 0)
    whole, lopsided = disc_evidence(picture, inside, spot)[..., None, None]
    is_disc = run_network("disc-check", whole, step_px=1).item() > 0
    right = run_network("disc-side", lopsided, step_px=1).item()
    return DiscCheck(is_disc, int(np.sign(right)) if abs(right) > _SURE_OF_SIDE else 0)
