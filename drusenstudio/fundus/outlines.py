"""The outlines of an optic disc and its cup, in a photograph's pixels."""

from dataclasses import dataclass, replace
from typing import Any, Self

import cv2
import numpy as np

SPOKES = 36
_ANGLES = np.linspace(0, 2 * np.pi, SPOKES, endpoint=False)


@dataclass(frozen=True)
class Shape:
    """A closed line around the centre (row, col). Angles turn clockwise on screen from the right."""

    row: float
    col: float

    def outline(self, count: int = 180) -> np.ndarray:
        """Points around the line: (count, 2), as (row, col)."""
        raise NotImplementedError

    @property
    def radius_px(self) -> float:
        """The radius of the circle with the same area."""
        raise NotImplementedError

    @property
    def extent_px(self) -> tuple[float, float]:
        """The vertical and the horizontal diameter."""
        vertical, horizontal = np.ptp(self.outline(), axis=0)
        return float(vertical), float(horizontal)


@dataclass(frozen=True)
class Ellipse(Shape):
    """An ellipse with these full diameters. Its angle turns the width clockwise on screen."""

    height_px: float
    width_px: float
    angle_deg: float = 0.0

    @classmethod
    def fit(cls, mask: np.ndarray) -> Self:
        """The ellipse with the same centre and second moments as a bool mask."""
        return cls._of_moments(cv2.moments(mask.view(np.uint8), True))

    @classmethod
    def of(cls, shape: Shape) -> Self:
        """The ellipse with the same centre and second moments as any shape."""
        if isinstance(shape, cls):
            return shape
        return cls._of_moments(cv2.moments(shape.outline()[:, ::-1].astype(np.float32)))

    @classmethod
    def _of_moments(cls, moments: dict[str, float]) -> Self:
        xx, xy, yy = (moments[name] / moments["m00"] for name in ("mu20", "mu11", "mu02"))
        angle = np.arctan(2 * xy / (xx - yy + 1e-12)) / 2
        along = xx * np.cos(angle) ** 2 + xy * np.sin(2 * angle) + yy * np.sin(angle) ** 2
        sizes = 4 * np.sqrt(xx + yy - along), 4 * np.sqrt(along)
        centre = moments["m01"] / moments["m00"], moments["m10"] / moments["m00"]
        return cls(*map(float, (*centre, *sizes, np.degrees(angle))))

    def outline(self, count: int = 180) -> np.ndarray:
        around = np.linspace(0, 2 * np.pi, count, endpoint=False)
        points = (self.width_px * np.cos(around) + 1j * self.height_px * np.sin(around)) / 2
        points *= np.exp(1j * np.radians(self.angle_deg))
        return np.c_[points.imag + self.row, points.real + self.col]

    @property
    def radius_px(self) -> float:
        return float(np.sqrt(self.height_px * self.width_px) / 2)

    def moved(self, scale: float, row: float, col: float) -> Self:
        """A copy that is scaled about (0, 0), and then shifted by (row, col)."""
        sizes = self.height_px * scale, self.width_px * scale
        return type(self)(self.row * scale + row, self.col * scale + col, *sizes, self.angle_deg)


@dataclass(frozen=True)
class Contour(Shape):
    """A free-form outline, given by its distance from the centre along evenly spaced spokes."""

    radii_px: tuple[float, ...]

    @classmethod
    def fit(cls, mask: np.ndarray) -> Self:
        """The outline of a bool mask. A spoke's length is how much of it lies in the mask."""
        middle, step = Ellipse.fit(mask), 0.5
        steps = int(max(mask.shape) / step)
        rays = cv2.warpPolar(
            mask.astype(np.float32),
            (steps, 5 * SPOKES),
            (middle.col, middle.row),
            steps * step,
            cv2.INTER_LINEAR | cv2.WARP_FILL_OUTLIERS,
        )
        lengths = (rays.sum(axis=1) - 0.5) * step
        radii = np.roll(lengths, 2).reshape(SPOKES, 5).mean(axis=1)
        return cls(middle.row, middle.col, tuple(np.maximum(radii, 1).tolist()))

    @classmethod
    def of(cls, shape: Shape) -> Self:
        """Any shape as a contour with the same centre."""
        if isinstance(shape, cls):
            return shape
        rows, cols = (shape.outline(360) - (shape.row, shape.col)).T
        radii = np.interp(_ANGLES, np.arctan2(rows, cols), np.hypot(rows, cols), period=2 * np.pi)
        return cls(shape.row, shape.col, tuple(radii.tolist()))

    def outline(self, count: int = 180) -> np.ndarray:
        around = np.linspace(0, 2 * np.pi, count, endpoint=False)
        radii = np.interp(around, _ANGLES, self.radii_px, period=2 * np.pi)
        return np.c_[self.row + radii * np.sin(around), self.col + radii * np.cos(around)]

    @property
    def radius_px(self) -> float:
        return float(np.sqrt(np.mean(np.square(self.radii_px))))

    def moved(self, scale: float, row: float, col: float) -> Self:
        """A copy that is scaled about (0, 0), and then shifted by (row, col)."""
        radii = tuple(radius * scale for radius in self.radii_px)
        return type(self)(self.row * scale + row, self.col * scale + col, radii)

    def _polar(self, point: tuple[float, float]) -> tuple[float, float]:
        offset = complex(point[1] - self.col, point[0] - self.row)
        return float(np.angle(offset)), abs(offset)

    def beyond_px(self, point: tuple[float, float]) -> float:
        """How far a (row, col) lies outside the line, along its spoke. Inside is negative."""
        angle, distance = self._polar(point)
        return distance - float(np.interp(angle, _ANGLES, self.radii_px, period=2 * np.pi))

    def pulled(self, point: tuple[float, float], spread_deg: float) -> Self:
        """A copy bent to pass through a (row, col). The pull fades over `spread_deg` each way."""
        away = np.angle(np.exp(1j * (_ANGLES - self._polar(point)[0])), deg=True)
        radii = self.radii_px + self.beyond_px(point) * np.exp(-((away / spread_deg) ** 2))
        return replace(self, radii_px=tuple(np.maximum(radii, 1).tolist()))


@dataclass(frozen=True)
class Outlines:
    """The outlines of one optic disc and its cup."""

    disc: Shape
    cup: Shape

    @classmethod
    def from_json(cls, stored: dict[str, dict[str, Any]]) -> Self:
        """The inverse of `dataclasses.asdict`."""
        return cls(*(_shape(stored[name]) for name in ("disc", "cup")))

    @property
    def vertical_cdr(self) -> float:
        """The vertical cup-to-disc ratio: the cup's height over the disc's, up to 1."""
        return min(self.cup.extent_px[0] / self.disc.extent_px[0], 1.0)

    def rim_px(self, angles: np.ndarray) -> np.ndarray:
        """The rim's width along rays from the disc's centre, at `angles` in radians.

        It is the part of each ray that lies in the disc and beyond the cup.
        """
        centre = self.disc.row, self.disc.col
        disc, cup = (_reach(one.outline(), centre, angles) for one in (self.disc, self.cup))
        return np.maximum(disc - cup, 0)


def _shape(stored: dict[str, Any]) -> Shape:
    if "radii_px" in stored:
        return Contour(stored["row"], stored["col"], tuple(stored["radii_px"]))
    return Ellipse(**stored)


def _reach(points: np.ndarray, centre: tuple[float, float], angles: np.ndarray) -> np.ndarray:
    """How far from `centre` each ray last crosses the polygon, or 0 if it misses."""
    rows, cols = (points - centre).T
    start = (cols + 1j * rows) * np.exp(-1j * angles)[:, None]  # each ray becomes the real axis
    end = np.roll(start, -1, axis=1)
    crosses = (start.imag > 0) != (end.imag > 0)
    share = start.imag / np.where(crosses, start.imag - end.imag, 1)
    return np.max(crosses * (start.real + share * (end.real - start.real)), axis=1, initial=0)
