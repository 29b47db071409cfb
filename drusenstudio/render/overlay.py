"""Draws a mask and a grader's marks over a picture."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from drusenstudio.labels import DRUSEN, Mark

Colour = tuple[int, int, int]

# These differ in lightness as well as hue, and none is a fundus colour.
PREDICTION: Colour = (0, 229, 255)
APPROVED: Colour = (255, 255, 255)
GRID: Colour = (240, 228, 66)
VANISHED: Colour = (255, 60, 220)
LOCKED: Colour = (225, 215, 255)
MARK_COLOURS: dict[Mark, Colour] = {
    Mark.LESION: (0, 255, 120),
    Mark.BACKGROUND: (40, 80, 255),
    Mark.CANNOT_GRADE: (150, 150, 150),
}


@dataclass(frozen=True)
class Style:
    """How overlays look. With `fill`, a mask is tinted as well as outlined."""

    fill: bool = False
    opacity: float = 0.9
    line_px: int = 1


def outline_colour(lesion: str, own: Colour, approved: bool) -> Colour:
    """Approved drusen turn white. Any other lesion keeps its `own` colour."""
    return APPROVED if approved and lesion == DRUSEN else own


def brush_colour(lesion: str, own: Colour) -> Colour:
    """The colour of a lesion's marks. Those of drusen are green, and others have their `own`."""
    return MARK_COLOURS[Mark.LESION] if lesion == DRUSEN else own


def draw_lesions(
    picture: np.ndarray,
    outlines: Iterable[tuple[np.ndarray, Colour]],
    marks: np.ndarray | None,
    style: Style,
    brush: Colour = MARK_COLOURS[Mark.LESION],
) -> np.ndarray:
    """A copy of RGB `picture` with one lesion's marks tinted and each bool mask outlined.

    All are one size. The last mask is drawn on top.
    """
    drawn = picture.copy()
    if marks is not None:
        for mark, colour in (MARK_COLOURS | {Mark.LESION: brush}).items():
            _tint(drawn, marks == mark.value, colour, 0.65 * style.opacity)
    # The line lies outside the mask, so the smallest druse is still seen inside it.
    element = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * style.line_px + 1,) * 2)
    for mask, colour in outlines:
        _tint(drawn, cv2.dilate(mask.view(np.uint8), element) > mask, colour, style.opacity)
        if style.fill:
            _tint(drawn, mask, colour, 0.5 * style.opacity)
    return drawn


def striped(marks: np.ndarray, where: np.ndarray, line_px: int) -> np.ndarray:
    """Uint8 marks that are left only in slanting stripes within the bool mask `where`."""
    return np.where(where & _stripes(marks.shape, 3 * line_px), np.uint8(0), marks)


def draw_lock(picture: np.ndarray, locked: np.ndarray, style: Style) -> None:
    """Draw, in place, a dashed edge around the bool mask `locked` and sparse dots within it."""
    px = style.line_px
    inner = cv2.erode(locked.view(np.uint8), np.ones((4 * px + 1,) * 2, np.uint8))
    rows, cols = (np.arange(side) // px % 16 < 2 for side in locked.shape)
    dashes = (locked > inner) & _stripes(locked.shape, 6 * px)
    _tint(picture, locked & rows[:, None] & cols, LOCKED, 0.6 * style.opacity)
    _tint(picture, dashes, LOCKED, style.opacity)


@lru_cache(4)
def _stripes(shape: tuple[int, ...], width_px: int) -> np.ndarray:
    stripes: np.ndarray = np.add.outer(*map(np.arange, shape)) // width_px % 2 == 0
    return stripes


def draw_overlay(
    picture: np.ndarray,
    mask: np.ndarray | None,
    marks: np.ndarray | None,
    approved: bool,
    style: Style,
) -> np.ndarray:
    """A copy of RGB `picture` with marks tinted and bool `mask` outlined, as drusen are."""
    outlines = [] if mask is None else [(mask, APPROVED if approved else PREDICTION)]
    return draw_lesions(picture, outlines, marks, style)


def draw_change(
    picture: np.ndarray, mask: np.ndarray, changed: np.ndarray | None, approved: bool, gained: bool
) -> np.ndarray:
    """A visit's outlines, with the regions that it `gained`, or will lose, filled in."""
    drawn = draw_overlay(picture, mask, None, approved, Style(opacity=0.7))
    if changed is not None:
        _tint(drawn, changed > 0, MARK_COLOURS[Mark.LESION] if gained else VANISHED, 0.9)
    return drawn


def draw_difference(picture: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """What both masks hold is outlined, and what only one holds is filled in."""
    drawn = draw_change(picture, first & second, first & ~second, approved=True, gained=True)
    _tint(drawn, second & ~first, VANISHED, 0.9)
    return drawn


def _tint(picture: np.ndarray, where: np.ndarray, colour: Colour, opacity: float) -> None:
    col, row, cols, rows = cv2.boundingRect(where.view(np.uint8))
    if rows:
        box = np.s_[row : row + rows, col : col + cols]
        tinted = cv2.transform(
            picture[box], np.c_[np.eye(3) * (1 - opacity), np.multiply(colour, opacity)]
        )
        cv2.copyTo(tinted, where[box].view(np.uint8), picture[box])


def encode(picture: np.ndarray, suffix: str) -> bytes:
    """An RGB, grey or bool picture as the content of a ".png" or ".jpg" file, with no metadata."""
    if picture.dtype == bool:
        picture = picture.view(np.uint8) * np.uint8(255)
    elif picture.ndim == 3:
        picture = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR)
    return cv2.imencode(suffix, picture)[1].tobytes()
