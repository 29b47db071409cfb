"""The camera's field, and the working picture at the nominal scale that it fixes."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

WORKING_SIZE_PX = 1024
"""The field's longer side in the working picture. Every feature scale is relative to it."""

_SEARCH_SIZE_PX = 512
_RIM_PX = 4  # the aperture's blurred edge, in working pixels
_SUBPIXEL_BITS = 4


def resize(picture: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Resample to `shape` (rows, cols), without aliasing when shrinking."""
    method = cv2.INTER_AREA if picture.shape[1] > shape[1] else cv2.INTER_LINEAR
    return cv2.resize(picture, (shape[1], shape[0]), interpolation=method)


@dataclass(frozen=True, eq=False)
class Field:
    """The lit, convex part of a photograph of `shape`. `outline` is (n, 2), as (row, col)."""

    shape: tuple[int, int]
    outline: np.ndarray

    @cached_property
    def box(self) -> tuple[slice, slice]:
        """The part of the photograph that the working picture shows."""
        start = np.maximum(np.rint(self.outline.min(axis=0) + 0.5), 0).astype(int)
        stop = np.minimum(np.rint(self.outline.max(axis=0) + 0.5), self.shape).astype(int)
        return slice(start[0], stop[0]), slice(start[1], stop[1])

    @property
    def box_shape(self) -> tuple[int, int]:
        rows, cols = self.box
        return int(rows.stop - rows.start), int(cols.stop - cols.start)

    @property
    def px_per_working_px(self) -> float:
        """How many of the photograph's pixels one working pixel spans: the nominal scale."""
        return max(self.box_shape) / WORKING_SIZE_PX

    @property
    def working_shape(self) -> tuple[int, int]:
        rows, cols = (round(side / self.px_per_working_px) for side in self.box_shape)
        return rows, cols

    @property
    def area_px(self) -> float:
        return cv2.contourArea(self.outline.astype(np.float32))

    @property
    def is_crop(self) -> bool:
        """Whether retina fills the picture to its corners, with no aperture in view."""
        return self.area_px > 0.97 * self.shape[0] * self.shape[1]

    def contains(self, point: np.ndarray | tuple[float, float]) -> bool:
        """Whether a (row, col) lies in the field or on its edge."""
        return (
            cv2.pointPolygonTest(self.outline.astype(np.float32), list(map(float, point)), False)
            >= 0
        )

    def depth_px(self, point: tuple[float, float]) -> float:
        """How far inside the field's edge a (row, col) lies. It is negative outside."""
        return cv2.pointPolygonTest(self.outline.astype(np.float32), list(map(float, point)), True)

    def working_mask(self) -> np.ndarray:
        """The bool mask of the working pixels that lie inside the field and clear of its rim."""
        origin = [side.start for side in self.box]
        points = (self.outline - origin + 0.5) / self.px_per_working_px - 0.5
        fixed = np.rint(points[:, ::-1] * 2**_SUBPIXEL_BITS).astype(np.int32)
        mask = np.zeros(self.working_shape, np.uint8)
        cv2.fillConvexPoly(mask, fixed, 1, shift=_SUBPIXEL_BITS)
        cv2.polylines(mask, [fixed], True, 0, 2 * _RIM_PX, shift=_SUBPIXEL_BITS)
        return mask.view(bool)

    def to_working(self, picture: np.ndarray) -> np.ndarray:
        """Crop and scale an array of the photograph's size."""
        return resize(picture[self.box], self.working_shape)

    def labels_to_working(self, labels: np.ndarray) -> np.ndarray:
        """Like `to_working`, for bool or uint8 values that must not be blended."""
        size = self.working_shape[::-1]
        boxed = labels[self.box].view(np.uint8)
        return cv2.resize(boxed, size, interpolation=cv2.INTER_NEAREST_EXACT).view(labels.dtype)

    def to_photo(self, plane: np.ndarray) -> np.ndarray:
        """Spread a working plane over the photograph's size, with zeros around it."""
        whole = np.zeros(self.shape, plane.dtype)
        cv2.resize(plane, self.box_shape[::-1], dst=whole[self.box], interpolation=cv2.INTER_LINEAR)
        return whole

    def blanked(self, photo: np.ndarray) -> np.ndarray:
        """A copy that is black outside the field."""
        corners = np.rint(self.outline[:, ::-1] * 2**_SUBPIXEL_BITS).astype(np.int32)
        inside = cv2.fillConvexPoly(
            np.zeros(self.shape, np.uint8), corners, 1, shift=_SUBPIXEL_BITS
        )
        return cv2.copyTo(photo, inside)

    def count(self, mask: np.ndarray) -> int:
        """How many of a bool mask's pixels lie in the field."""
        return cv2.countNonZero(self.blanked(mask.view(np.uint8))) if mask.any() else 0

    def point_in_working(self, point: tuple[float, float]) -> tuple[float, float]:
        """Carry a photograph's (row, col) to the working picture."""
        row, col = (
            np.add(point, 0.5) - [side.start for side in self.box]
        ) / self.px_per_working_px - 0.5
        return float(row), float(col)

    def point_in_photo(self, point: tuple[float, float]) -> tuple[float, float]:
        """Carry a working (row, col) to the photograph."""
        row, col = (
            (value + 0.5) * self.px_per_working_px - 0.5 + float(side.start)
            for value, side in zip(point, self.box, strict=True)
        )
        return row, col


def read_fundus(file: Path, red_free: bool = False) -> tuple[np.ndarray, Field]:
    """A photograph and its field. Any other picture raises NotAFundusError, with the reason.

    `red_free` is the user's word that a grey picture is a red-free photograph.
    """
    from drusenstudio.fundus.recognising import recognise  # which is built on this module

    fundus = recognise(file, red_free)
    fundus.require_square_pixels(file)
    return fundus.pixels, fundus.field


def search_copy(photo: np.ndarray) -> np.ndarray:
    """The small copy in which a field is sought. Raises ValueError if no field could fit."""
    shape = photo.shape[0], photo.shape[1]
    if min(shape) < 64 or max(shape) > 4 * min(shape):
        raise ValueError(f"{shape[1]}x{shape[0]} px is too small or narrow for a fundus photograph")
    step = max(shape) / _SEARCH_SIZE_PX
    return resize(photo, (round(shape[0] / step), round(shape[1] / step)))


def find_field(photo: np.ndarray, small: np.ndarray | None = None) -> Field:
    """Find the camera's field in RGB (rows, cols, 3). Raises ValueError if nothing is lit.

    `small` is the photograph's `search_copy`, if that is at hand.
    """
    shape = photo.shape[0], photo.shape[1]
    small = search_copy(photo) if small is None else small
    light = _light(small)
    bright = float(np.percentile(light[::4, ::4], 80))
    points = _edge(light > max(4.0, 0.07 * bright))
    if points is None:
        raise ValueError("the picture shows no lit camera field")
    # The higher threshold sees past a halo; the lower one keeps a shadowed side.
    aperture = _aperture(_edge(light > 0.25 * bright), light.shape) or _aperture(
        points, light.shape
    )
    if aperture:  # pulling the edge in to it drops the halo and the camera's notch
        centre, radius = aperture
        distance = np.linalg.norm(points - centre, axis=1, keepdims=True)
        points = (centre + (points - centre) * np.minimum(1, radius / distance)).astype(np.float32)
    hull = cv2.convexHull(points)[:, 0, ::-1].astype(float)
    hull += 0.5 * np.sign(hull - hull.mean(axis=0))  # from pixel centres to their outer edges
    return Field(shape, (hull + 0.5) * np.divide(shape, small.shape[:2]) - 0.5)


def _light(small: np.ndarray) -> np.ndarray:
    """How far each pixel is from the surround, which the corners show. Uint8."""
    smooth = cv2.medianBlur(small, 5)
    corners = smooth[[3, 3, -4, -4], [3, -4, 3, -4]]
    surround = np.median(corners, axis=0)
    flat = (np.abs(corners - surround).max(axis=1) <= 1).sum() >= 3 and surround[0] < surround[
        2
    ] + 15
    black = surround.max() < 45 and np.ptp(surround) < 15
    if not (black or flat or surround.min() >= 240):  # retina up to the corners: a crop
        return np.full(small.shape[:2], 255, np.uint8)
    red, green, blue = cv2.split(cv2.absdiff(smooth, np.r_[surround, 0.0]))
    return np.maximum(np.maximum(red, green), blue)


def _edge(lit: np.ndarray) -> np.ndarray | None:
    """The (x, y) points around the largest lit region, if it is large enough to be a field."""
    # The opening detaches captions that touch the field.
    opened = cv2.morphologyEx(lit.view(np.uint8), cv2.MORPH_OPEN, np.ones((7, 7), np.uint8))
    contours, _ = cv2.findContours(opened, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    edge = max(contours, key=cv2.contourArea, default=None)
    if edge is None or cv2.contourArea(edge) < 0.03 * lit.size:
        return None
    return edge[:, 0].astype(np.float32)


def _aperture(edge: np.ndarray | None, shape: tuple[int, ...]) -> tuple[np.ndarray, float] | None:
    """Centre (x, y) and radius of the circle that the edge follows, if it follows one."""
    if edge is None:
        return None
    free = edge[((edge > 0) & (edge < (shape[1] - 1, shape[0] - 1))).all(axis=1)].astype(float)
    if len(free) < 100:
        return None
    centres, radii = _circles(free[np.random.default_rng(0).integers(len(free), size=(100, 3))])
    misses = np.abs(np.linalg.norm(free - centres[:, None], axis=2) - radii[:, None])
    on_circle = free[misses[np.argmax((misses < 1.5).sum(axis=1))] < 1.5]
    if len(on_circle) < 0.4 * len(free):
        return None
    (centre,), (radius,) = _circles(on_circle[None])
    beyond = np.mean(np.linalg.norm(edge - centre, axis=1) > radius + 3)
    return (centre, radius) if beyond < 0.2 and radius < max(shape) else None


def _circles(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Least-squares centre and radius for each set in (sets, n, 2)."""
    design = np.concatenate([2 * points, np.ones((*points.shape[:2], 1))], axis=2)
    fit = (np.linalg.pinv(design) @ (points**2).sum(axis=2, keepdims=True))[..., 0]
    return fit[:, :2], np.sqrt(np.abs(fit[:, 2] + (fit[:, :2] ** 2).sum(axis=1)))
