"""Finds the optic disc and the fovea."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import expit

from drusenstudio.fundus.field import resize
from drusenstudio.fundus.illumination import level
from drusenstudio.fundus.network import network_input, run_network

LOCATOR_SIZE_PX = 192


@dataclass(frozen=True)
class Spot:
    """A round landmark, in the pixels of the picture it was found in."""

    row: float
    col: float
    radius_px: float
    confidence: float


@dataclass(frozen=True)
class Landmarks:
    disc: Spot | None
    fovea: Spot | None


def find_landmarks(picture: np.ndarray, inside: np.ndarray) -> Landmarks:
    """Locate both landmarks in a working picture. One that is not in view is None."""
    step = max(inside.shape) / LOCATOR_SIZE_PX
    shape = round(inside.shape[0] / step), round(inside.shape[1] / step)
    small, small_inside = resize(picture, shape), resize(inside * np.uint8(255), shape) > 200
    planes = network_input(level(small, small_inside), small_inside)
    disc, fovea = expit(run_network("landmarks", planes))
    return Landmarks(_strongest(disc, 2 * step), _strongest(fovea, 2 * step))


def _strongest(probability: np.ndarray, step: float) -> Spot | None:
    """The blob with the most probability in it, scaled up by `step`."""
    peak = float(probability.max())
    if peak < 0.3:
        return None
    _, labels, stats, centres = cv2.connectedComponentsWithStats(
        (probability > peak / 2).view(np.uint8)
    )
    best = 1 + int(np.argmax(np.bincount(labels.ravel(), probability.ravel() ** 3)[1:]))
    col, row = (centres[best] + 0.5) * step - 0.5
    # The longer side is still the diameter when the field's edge cuts the blob.
    diameter = max(stats[best, cv2.CC_STAT_WIDTH], stats[best, cv2.CC_STAT_HEIGHT]) * step
    confidence = float(probability[labels == best].max())
    return Spot(float(row), float(col), float(diameter) / 2, confidence)
