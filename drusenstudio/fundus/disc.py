"""Outlines the optic disc and its cup, in full photographs and in disc crops alike."""

import cv2
import numpy as np

from drusenstudio.fundus.network import run_network
from drusenstudio.fundus.outlines import Contour, Ellipse, Outlines

__all__ = ["Contour", "Ellipse", "Outlines", "crop", "outline_disc"]

OUTLINER = "outlines-2"
CROP_PX = 128
CROP_RADII = 1.5
"""A crop reaches this many disc radii from the centre. Public disc crops show no more."""

REFLECTIONS = ((), (2,), (1,), (1, 2))


def crop(
    photo: np.ndarray, row: float, col: float, reach_px: float, size_px: int = CROP_PX
) -> np.ndarray:
    """The square that reaches `reach_px` from (row, col), black beyond the photograph."""
    # Sample at no less than the photograph's own resolution, then average down.
    fine = size_px * int(np.clip(np.ceil(2 * reach_px / size_px), 1, 8))
    step = 2 * reach_px / fine
    view = np.array([[step, 0, col - reach_px + step / 2], [0, step, row - reach_px + step / 2]])
    sampled = cv2.warpAffine(
        photo, view, (fine, fine), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    )
    return cv2.resize(sampled, (size_px, size_px), interpolation=cv2.INTER_AREA)


def standardise(picture: np.ndarray) -> np.ndarray:
    """A crop with the camera's colour and contrast taken out: float32 (3, rows, cols)."""
    lit = picture.max(axis=2) > 8
    mean, spread = (one.ravel() for one in cv2.meanStdDev(picture, mask=lit.view(np.uint8)))
    planes = (picture - mean) / ((spread + spread[1]) / 2 + 1) * lit[..., None]
    return np.ascontiguousarray(planes.transpose(2, 0, 1), np.float32)


def mean_logits(network: str, picture: np.ndarray, views: int) -> np.ndarray:
    """A network's mean answer for a crop, over the first `views` of its four reflections."""
    planes = standardise(picture)
    answers = [
        np.flip(run_network(network, np.flip(planes, axes)), axes) for axes in REFLECTIONS[:views]
    ]
    return np.mean(answers, axis=0)


def disc_and_cup(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """Bool masks at twice the crop's size, from an outliner's logits. None if there is no disc."""
    disc, cup = (
        cv2.resize(one, (2 * CROP_PX,) * 2, interpolation=cv2.INTER_CUBIC) for one in logits
    )
    disc_mask = _largest(disc > 0)
    if disc_mask.mean() < 0.02:
        return None
    # Every disc has some cup, however small: its likeliest twenty-fifth.
    return disc_mask, _largest(disc_mask & (cup >= min(0, np.percentile(cup[disc_mask], 96))))


def placing(row: float, col: float, reach_px: float) -> tuple[float, float, float]:
    """The (scale, row, col) that carry `disc_and_cup`'s masks of a crop back to the photograph."""
    step = reach_px / CROP_PX
    return step, row - reach_px + step / 2, col - reach_px + step / 2


def outline_disc(
    photo: np.ndarray, near: tuple[float, float], reach_px: float, network: str = OUTLINER
) -> Outlines | None:
    """Outline the disc within `reach_px` of a (row, col). None if the outliner sees none there."""
    row, col = near
    for views in (1, 1, 4):  # each pass centres and scales the next
        masks = disc_and_cup(mean_logits(network, crop(photo, row, col, reach_px), views))
        if masks is None:
            return None
        disc, cup = (Contour.fit(one).moved(*placing(row, col, reach_px)) for one in masks)
        row, col, reach_px = disc.row, disc.col, 1.6 * disc.radius_px
    return Outlines(disc, cup)


def _largest(mask: np.ndarray) -> np.ndarray:
    """A bool mask's largest connected region."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    return labels == 1 + np.argmax(stats[1:, cv2.CC_STAT_AREA]) if count > 1 else mask
