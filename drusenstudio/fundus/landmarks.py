"""Finds the optic disc and the fovea."""

from dataclasses import dataclass

import cv2
import numpy as np

from drusenstudio.fundus.field import resize
from drusenstudio.fundus.illumination import level
from drusenstudio.fundus.network import network_input, run_network

LOCATOR_SIZE_PX = 192
DISC_RADIUS = 0.19
"""In disc-to-fovea distances: 0.9 mm of 4.76 mm."""


@dataclass(frozen=True)
class Spot:
    """A round landmark, in the pixels of the picture it was found in."""

    row: float
    col: float
    radius_px: float
    confidence: float


@dataclass(frozen=True)
class Landmarks:
    """The locator's best guesses, which `survey` has yet to check. One not in view is None."""

    disc: Spot | None
    fovea: Spot | None


def find_landmarks(picture: np.ndarray, inside: np.ndarray, thorough: bool = False) -> Landmarks:
    """Locate both landmarks in a working picture. One that is not in view is None.

    `thorough` averages over the picture's four reflections, so that confidence means agreement.
    """
    step = max(inside.shape) / LOCATOR_SIZE_PX
    shape = round(inside.shape[0] / step), round(inside.shape[1] / step)
    small, small_inside = resize(picture, shape), resize(inside * np.uint8(255), shape) > 200
    planes = network_input(level(small, small_inside), small_inside)
    top, left = ((LOCATOR_SIZE_PX - side) // 4 * 2 for side in shape)  # centred, as in training
    planes = np.pad(
        planes,
        (
            (0, 0),
            (top, LOCATOR_SIZE_PX - shape[0] - top),
            (left, LOCATOR_SIZE_PX - shape[1] - left),
        ),
    )
    flips = [(), (1,), (2,), (1, 2)] if thorough else [()]
    logits = [np.flip(run_network("landmarks", np.flip(planes, axes)), axes) for axes in flips]
    probabilities = (np.tanh(np.divide(logits, 2)) + 1) / 2
    disc, fovea = probabilities.mean(axis=0)[:, top // 2 :, left // 2 :]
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
