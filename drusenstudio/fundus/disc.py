"""Outlines the optic disc and its cup, in full photographs and in disc crops alike."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from drusenstudio.fundus.field import Field
from drusenstudio.fundus.landmarks import Spot
from drusenstudio.fundus.network import run_network

CROP_PX = 128
CROP_RADII = 1.5
"""A crop reaches this many disc radii from the centre. Public disc crops show no more."""


@dataclass(frozen=True)
class Ellipse:
    """In a photograph's pixels. The angle turns the `width_px` axis clockwise on screen."""

    row: float
    col: float
    height_px: float
    width_px: float
    angle_deg: float = 0.0

    @classmethod
    def fit(cls, mask: np.ndarray) -> Self:
        """The ellipse with the same centre and second moments."""
        moments = cv2.moments(mask.view(np.uint8), True)
        xx, xy, yy = (moments[name] / moments["m00"] for name in ("mu20", "mu11", "mu02"))
        angle = np.arctan(2 * xy / (xx - yy + 1e-12)) / 2
        along = xx * np.cos(angle) ** 2 + xy * np.sin(2 * angle) + yy * np.sin(angle) ** 2
        sizes = 4 * np.sqrt(xx + yy - along), 4 * np.sqrt(along)
        centre = moments["m01"] / moments["m00"], moments["m10"] / moments["m00"]
        return cls(*map(float, (*centre, *sizes, np.degrees(angle))))

    def outline(self, count: int = 180) -> np.ndarray:
        """(count, 2) points, as (row, col)."""
        around = np.linspace(0, 2 * np.pi, count, endpoint=False)
        points = (self.width_px * np.cos(around) + 1j * self.height_px * np.sin(around)) / 2
        points *= np.exp(1j * np.radians(self.angle_deg))
        return np.c_[points.imag + self.row, points.real + self.col]

    @property
    def extent_px(self) -> tuple[float, float]:
        """The vertical and the horizontal diameter."""
        vertical, horizontal = np.ptp(self.outline(), axis=0)
        return float(vertical), float(horizontal)

    @property
    def radius_px(self) -> float:
        return float(np.sqrt(self.height_px * self.width_px) / 2)

    def moved(self, scale: float, row: float, col: float) -> Self:
        """Scaled about (0, 0), then shifted."""
        sizes = self.height_px * scale, self.width_px * scale
        return type(self)(self.row * scale + row, self.col * scale + col, *sizes, self.angle_deg)


@dataclass(frozen=True)
class Outlines:
    disc: Ellipse
    cup: Ellipse

    @property
    def vertical_cdr(self) -> float:
        return min(self.cup.extent_px[0] / self.disc.extent_px[0], 1.0)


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


def both_ways(network: str, picture: np.ndarray) -> np.ndarray:
    """A network's mean answer for a crop and its mirror image, so that the side does not matter."""
    planes = standardise(picture)
    return (run_network(network, planes) + run_network(network, planes[..., ::-1])[..., ::-1]) / 2


def outline_disc(photo: np.ndarray, field: Field, found: Spot) -> Outlines | None:
    """Refine a disc found in the working picture. None if the outliner sees no disc there."""
    row, col = field.point_in_photo((found.row, found.col))
    reach_px = 1.8 * found.radius_px * field.px_per_working_px
    for _ in range(3):  # each pass centres and scales the next
        logits = both_ways("outlines", crop(photo, row, col, reach_px))
        disc, cup = (
            cv2.resize(one, (2 * CROP_PX,) * 2, interpolation=cv2.INTER_CUBIC) for one in logits
        )
        disc_mask = _largest(disc > 0)
        if disc_mask.mean() < 0.02:
            return None
        # Every disc has some cup, however small: its likeliest twenty-fifth.
        cup_mask = _largest(disc_mask & (cup >= min(0, np.percentile(cup[disc_mask], 96))))
        step = reach_px / CROP_PX
        corner = row - reach_px + step / 2, col - reach_px + step / 2
        outlines = Outlines(
            *(Ellipse.fit(one).moved(step, *corner) for one in (disc_mask, cup_mask))
        )
        row, col, reach_px = outlines.disc.row, outlines.disc.col, 1.6 * outlines.disc.radius_px
    return outlines


def _largest(mask: np.ndarray) -> np.ndarray:
    count, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    return labels == 1 + np.argmax(stats[1:, cv2.CC_STAT_AREA]) if count > 1 else mask
