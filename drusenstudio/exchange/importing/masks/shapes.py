"""Turns annotation tools' outlines and run lengths into patches. Points are (x, y)."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageDraw

from drusenstudio.exchange.importing.masks.model import Patch, Shape


def largest_first(patches: Iterable[Patch]) -> list[Patch]:
    """Sort patches for a format that has no drawing order, so that a hole lies over its lesion."""
    return sorted(patches, key=lambda patch: -int(np.count_nonzero(patch.pixels)))


def _points(given: Any, shape: Shape, fewest: int) -> np.ndarray:
    points = np.array(given, float).reshape(-1, 2)
    if len(points) < fewest:
        raise ValueError(f"an outline has under {fewest} points")
    if not np.abs(points).max() < 4 * max(shape):
        raise ValueError("an outline lies far outside the picture")
    return points


def require_in_picture(outline: Any, shape: Shape) -> None:
    """Raise ValueError if a whole outline lies beyond the photograph.

    In a file that does not give its picture's size, that is the only sign of a wrong pairing.
    """
    if all(x > shape[1] or y > shape[0] for x, y in outline):
        raise ValueError(f"an outline lies outside its {shape[1]}x{shape[0]} px photograph")


def _box(points: np.ndarray, shape: Shape) -> tuple[int, int, int, int]:
    """The left, top, columns and rows of the part of the picture that holds the points."""
    left, top = np.clip(np.floor(points.min(axis=0)) - 1, 0, shape[::-1]).astype(int).tolist()
    right, bottom = np.clip(np.ceil(points.max(axis=0)) + 2, 0, shape[::-1]).astype(int).tolist()
    return left, top, max(1, right - left), max(1, bottom - top)


def polygon(label: str, shape: Shape, outline: Any, holes: Iterable[Any] = ()) -> Patch:
    """A polygon whose whole numbers are pixels' corners, filled as COCO's own tools fill it."""
    from pycocotools import mask as coco

    rings = [_points(ring, shape, 3) for ring in (outline, *holes)]
    left, top, cols, rows = _box(rings[0], shape)
    moved = [(ring - (left, top)).ravel().tolist() for ring in rings]
    filled = (
        _expand(text_runs(one["counts"].decode())) for one in coco.frPyObjects(moved, rows, cols)
    )
    pixels = next(filled)
    for hole in filled:
        pixels &= ~hole
    return Patch(label, pixels.reshape(cols, rows).T, top, left)


def turned(points: Any, pivot: Sequence[float], degrees: float) -> np.ndarray:
    """Points turned clockwise on the screen."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.asarray((np.array(points) - pivot) @ [[cos, sin], [-sin, cos]] + pivot)


def ellipse_points(x: float, y: float, across: float, down: float, degrees: float) -> np.ndarray:
    """The outline of an ellipse with this centre and these radii."""
    angles = np.linspace(0, 2 * np.pi, 180, endpoint=False)
    return turned(np.c_[x + across * np.cos(angles), y + down * np.sin(angles)], (x, y), degrees)


def box_points(left: float, top: float, right: float, bottom: float) -> list[tuple[float, float]]:
    """The four corners of an upright box."""
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def drawn(label: str, shape: Shape, kind: str, given: Any) -> Patch:
    """A shape with its edge included, as labelme draws it."""
    points = _points(given, shape, 2 if kind in ("rectangle", "circle") else 3)
    if kind == "circle":
        radius = math.dist(points[0], points[1])
        points = np.array([points[0] - radius, points[0] + radius])
    left, top, cols, rows = _box(points, shape)
    points -= (left, top)
    canvas = Image.new("1", (cols, rows))
    draw, bounds = ImageDraw.Draw(canvas), [*points.min(axis=0), *points.max(axis=0)]
    if kind == "circle":
        draw.ellipse(bounds, 1, 1)
    elif kind == "rectangle":
        draw.rectangle(bounds, 1, 1)
    else:
        draw.polygon(points.ravel().tolist(), 1, 1)
    return Patch(label, np.asarray(canvas.convert("L")) > 0, top, left)


def text_runs(text: str) -> list[int]:
    """Decode COCO's run lengths from their string form.

    Each letter holds five bits of a signed number, and a sixth bit that says that more follow. From
    the fourth run on, the number is the change from two runs before. pycocotools can decode this
    too, but only to a whole picture for each annotation.
    """
    runs: list[int] = []
    value = shift = 0
    for code in (ord(letter) - 48 for letter in text):
        value, shift = value | (code & 31) << shift, shift + 5
        if shift > 60:
            raise ValueError("an annotation's runs are damaged")
        if not code & 32:
            if code & 16:  # the sign bit
                value -= 1 << shift
            runs.append(value + runs[-2] if len(runs) > 2 else value)
            value = shift = 0
    return runs


def _expand(runs: Sequence[int]) -> np.ndarray:
    return np.repeat(np.arange(len(runs)) % 2 == 1, runs)


def run_lines(runs: Sequence[int], lines: int, length: int) -> tuple[np.ndarray, int]:
    """Expand runs that start with background, leaving out the empty lines at either end.

    Returns bool (lines kept, length), and the number of lines before them.
    """
    if sum(runs) != lines * length or min(runs) < 0:
        raise ValueError("an annotation's runs do not fill the picture")
    before, *rest = runs
    if len(rest) % 2 == 0 and rest:
        rest[-1] %= length
    kept = _expand([before % length, *rest])
    return kept.reshape(-1, length), before // length


def cropped(label: str, pixels: np.ndarray, top: int = 0, left: int = 0) -> Patch:
    """A patch that holds no more than the box around its pixels."""
    if not pixels.size:
        return Patch(label, pixels)
    col, row, cols, rows = cv2.boundingRect(np.ascontiguousarray(pixels).view(np.uint8))
    return Patch(label, pixels[row : row + rows, col : col + cols].copy(), top + row, left + col)


def no_area(label: str, kind: str) -> Patch:
    """An empty patch for a point or a line, which is harmless as long as its label is left out."""
    return Patch(label, np.zeros((0, 0), bool), flat=kind)
