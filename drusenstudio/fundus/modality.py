"""Tells colour and red-free photographs from angiograms, laser scans and ultra-widefield pictures."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from drusenstudio.fundus.field import Field, resize
from drusenstudio.fundus.landmarks import LOCATOR_SIZE_PX, Landmarks, Spot, find_landmarks
from drusenstudio.fundus.quality import looks_like_fundus

_VIEW_PX = 384
_MIDDLE = 0.4  # the share of an ultra-widefield picture that an ordinary camera would show


@dataclass(frozen=True, eq=False)
class SmallField:
    """A small RGB copy of a field, and the bool mask of its pixels that show retina."""

    picture: np.ndarray
    inside: np.ndarray

    @classmethod
    def of(cls, photo: np.ndarray, field: Field) -> Self:
        """Take the view of a photograph's field, 384 px on its longer side."""
        stride = max(1, max(field.box_shape) // 768)
        shape = [round(side * _VIEW_PX / max(field.box_shape)) for side in field.box_shape]
        whole = cls(photo[field.box][::stride, ::stride], field.working_mask())
        return whole.resized((max(1, shape[0]), max(1, shape[1])))

    def resized(self, shape: tuple[int, int]) -> Self:
        inside = resize(self.inside * np.uint8(255), shape) == 255
        return type(self)(resize(self.picture, shape), inside)

    @cached_property
    def landmarks(self) -> Landmarks:
        return find_landmarks(self.picture, self.inside)

    @cached_property
    def _colours(self) -> np.ndarray:
        return self.picture[::3, ::3][self.inside[::3, ::3]].astype(np.int16)

    @property
    def is_grey(self) -> bool:
        """Whether it has no colour, apart from any lettering or a slight tint."""
        spread, level = np.ptp(self._colours, axis=1), self._colours.max(axis=1)
        return bool(np.mean(spread <= 2 + level // 8) > 0.9)

    @property
    def is_flat(self) -> bool:
        """Whether most of it has one level, as a window's panel does."""
        return bool(np.ptp(np.percentile(self._colours[:, 1], (25, 75))) < 2)

    @property
    def is_retina(self) -> bool:
        """Whether it has the colour and smoothness of a retina. Landmarks help a grey one to pass."""
        rows, cols = (side * 2 // 3 for side in self.inside.shape)
        if min(rows, cols) < 16 or not (small := self.resized((rows, cols))).inside.any():
            return False
        return looks_like_fundus(small.picture, small.inside) or (
            self.is_grey and looks_like_fundus(small.picture, small.inside, self._has_landmarks)
        )

    @property
    def _has_landmarks(self) -> bool:
        """Whether it shows a disc and a fovea, or is a close view of a disc."""
        disc, fovea = _trusted(self.landmarks.disc), _trusted(self.landmarks.fovea)
        return bool(disc and (fovea or disc.radius_px > 0.15 * max(self.inside.shape)))

    @property
    def has_red_and_blue_swapped(self) -> bool:
        """Whether it is blue, and would be a retina with its red and blue exchanged."""
        red, green, blue = np.median(self._colours, axis=0)
        return (
            red < green < blue and SmallField(self.picture[..., ::-1].copy(), self.inside).is_retina
        )

    @property
    def has_laser_colours(self) -> bool:
        """Whether it was made with a red and a green laser, as most ultra-widefield pictures are."""
        red, green, blue = np.median(self._colours, axis=0)
        return bool(max(25, 0.6 * red) < green < 140 and blue < 0.2 * green and red > 0.4 * green)

    @property
    def has_bright_vessels(self) -> bool:
        """Whether most of its clearest lines are lighter than what lies beside them."""
        level = cv2.GaussianBlur(np.log(self.picture[..., 1] + np.float32(10)), (0, 0), 1.4)
        across, down, skew = (cv2.Sobel(level, -1, *order) for order in ((2, 0), (0, 2), (1, 1)))
        middle = cv2.erode(self.inside.view(np.uint8), np.ones((41, 41), np.uint8), borderValue=0)
        curvature = (across + down)[middle > 0]
        # A line curves in one direction only, and a spot in both.
        lines = np.minimum(np.abs(curvature), np.hypot(across - down, 2 * skew)[middle > 0])
        return lines.size > 0 and np.mean(curvature[lines >= np.percentile(lines, 96)] < 0) > 0.72

    def disc_brightness(self) -> tuple[float, float] | None:
        """How bright the disc and its darkest rim are beside the retina, or None with no disc."""
        if (disc := self.landmarks.disc) is None:
            return None
        # The closing takes the vessels off the disc.
        green = cv2.morphologyEx(self.picture[..., 1], cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
        levels = np.where(self.inside, green + np.float32(5), np.nan)
        angles, radii = np.linspace(0, 2 * np.pi, 36)[:, None], np.arange(27) / 10 * disc.radius_px
        across, down = disc.col + np.cos(angles) * radii, disc.row + np.sin(angles) * radii
        at = across.astype(np.float32), down.astype(np.float32)
        rays = cv2.remap(levels, *at, cv2.INTER_NEAREST, borderValue=np.nan)
        rims = [np.fmin.reduce(ray[2:16]) / _median(ray[18:]) for ray in rays]
        whole, rim = _median(rays[:, 3:10]) / _median(rays[:, 13:21]), _median(np.array(rims))
        return None if math.isnan(whole * rim) else (whole, rim)

    def in_an_aperture(self) -> Self:
        """A rectangular view as a camera with a round field would frame it."""
        margin = max(self.inside.shape) // 5
        picture = np.pad(self.picture, [(margin, margin), (margin, margin), (0, 0)], "edge")
        rows, cols = picture.shape[:2]
        return type(self)(picture, np.hypot(*np.mgrid[-1 : 1 : 1j * rows, -1 : 1 : 1j * cols]) < 1)

    @cached_property
    def has_bright_disc(self) -> bool:
        """Whether it shows a plainly bright disc of a size that an ordinary camera gives."""
        disc = _trusted(self.landmarks.disc)
        sized = disc is not None and 0.04 < disc.radius_px / max(self.inside.shape) < 0.15
        return sized and self._disc_is_brighter_by(1.15)

    def _disc_is_brighter_by(self, times: float) -> bool:
        brightness = self.disc_brightness()
        return brightness is not None and brightness[0] > times

    @property
    def has_tiny_landmarks(self) -> bool:
        """Whether the disc and fovea lie together in its middle, as they do in a very wide field."""
        width = max(self.inside.shape)
        reach = round(width * _MIDDLE / 2)
        if (disc := self.landmarks.disc) and self.has_bright_disc:
            centre = np.divide(self.inside.shape, 2)
            if math.dist((disc.row, disc.col), centre) > reach:
                return False
        box = tuple(slice(max(0, n // 2 - reach), n // 2 + reach) for n in self.inside.shape)
        if min(self.inside[box].shape) < 2 * reach:
            return False
        aperture = np.hypot(*np.mgrid[-1 : 1 : 2j * reach, -1 : 1 : 2j * reach]) < 1
        middle = SmallField(self.picture[box], self.inside[box] & aperture)
        if middle.inside.mean() < 0.7:
            return False
        middle = middle.resized((LOCATOR_SIZE_PX, LOCATOR_SIZE_PX))
        disc, fovea = _trusted(middle.landmarks.disc), _trusted(middle.landmarks.fovea)
        if not (disc and fovea):
            return False
        down, across = abs(disc.row - fovea.row), abs(disc.col - fovea.col)
        return (
            down < 0.5 * across
            and 0.09 < across / LOCATOR_SIZE_PX * _MIDDLE < 0.18
            and 0.12 < disc.radius_px / across < 0.27
            and disc.radius_px / LOCATOR_SIZE_PX * _MIDDLE < 0.035
            and middle._disc_is_brighter_by(1.22)
        )


def _median(values: np.ndarray) -> float:
    """The median of the values that were seen, or NaN if none was."""
    seen = values[np.isfinite(values)]
    return float(np.median(seen)) if seen.size else math.nan


def _trusted(spot: Spot | None) -> Spot | None:
    return spot if spot and spot.confidence > 0.8 else None


def why_not_red_free(view: SmallField) -> str:
    """Why a grey picture with dark vessels may not be a red-free photograph, or "" if it is one."""
    brightness = view.disc_brightness()
    if brightness and view.inside.mean() > 0.92:
        # In a rectangle, any light patch passes for a close view of the disc, so look again.
        again = view.in_an_aperture().disc_brightness()
        brightness = again and min(brightness, again)
    if brightness is None:
        return (
            "the picture is grey and shows no bright disc, so it may be infrared, "
            "autofluorescence or OCT"
        )
    if brightness[0] < 1.04 or brightness[1] < 0.78:
        return "the picture is grey with a dark disc, as infrared and autofluorescence pictures are"
    return ""
