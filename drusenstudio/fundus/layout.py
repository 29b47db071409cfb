"""Finds where the photographs lie in a picture: in a frame, on a page, or side by side."""

from collections.abc import Iterator

import cv2
import numpy as np

from drusenstudio.fundus.field import Field, find_field

_SAME_COLOUR = 6  # how far a flat colour wanders, in levels
_BLACK = 20
_LEAST_SHARE = 0.012  # of the picture, for a photograph on a page
_DEEPEST = 4  # frames within frames


def framed_pieces(small: np.ndarray) -> list[np.ndarray]:
    """The outlines of what is left once frames, bars, panels and surrounds are peeled away.

    `small` is RGB and about 512 px wide. Each outline is (n, 1, 2) as (x, y), the largest first.
    """
    smooth = cv2.medianBlur(small, 3)
    pieces = _peeled(smooth, np.ones(small.shape[:2], np.uint8), _DEEPEST)
    return sorted(pieces, key=cv2.contourArea, reverse=True)


def _peeled(smooth: np.ndarray, region: np.ndarray, depth: int) -> Iterator[np.ndarray]:
    """Remove the flat colours along a region's border, and yield the outlines of what is left.

    A piece that is not yet an oval field is peeled again, up to `depth` times.
    """
    rest = region.copy()
    for backing in _backings(smooth, region):
        rest[backing] = 0
    peeled = cv2.countNonZero(rest) < 0.995 * cv2.countNonZero(region)
    # The opening drops lettering and rules.
    rest = cv2.morphologyEx(rest, cv2.MORPH_OPEN, np.ones((7, 7), np.uint8))
    for outline in cv2.findContours(rest, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
        if cv2.contourArea(outline) < _LEAST_SHARE * region.size:
            continue
        if not peeled or not depth or _is_oval(outline, region.shape):
            yield outline
        else:
            # Where a grey retina matches the page and touches it, the peeling bites into it.
            whole = hull if is_box(hull := cv2.convexHull(outline)) else outline
            inner = cv2.drawContours(np.zeros_like(region), [whole], 0, 1, cv2.FILLED)
            yield from _peeled(smooth, _shrunk(inner, 1), depth - 1)


def _shrunk(region: np.ndarray, px: int) -> np.ndarray:
    return cv2.erode(region, np.ones((2 * px + 1,) * 2, np.uint8), borderValue=0)


def _backings(smooth: np.ndarray, region: np.ndarray) -> Iterator[np.ndarray]:
    """Where each flat colour lies that runs along a region's border."""
    border = smooth[(region - _shrunk(region, 2)).view(bool)].astype(np.int16)
    least = 0.04 * len(border)
    for _ in range(4):
        if len(border) <= least:
            return
        cells = (border // 4).astype(np.int32) @ (4096, 64, 1)
        found, counts = np.unique(cells, return_counts=True)
        colour = np.median(border[cells == found[counts.argmax()]], axis=0)
        near = np.abs(border - colour).max(axis=1) <= _SAME_COLOUR
        if near.sum() < least:
            return
        noise = np.percentile(np.abs(border[near] - colour).max(axis=1), 60)
        like_a_grey_retina = np.ptp(colour) < 15 and _BLACK <= colour.max() < 200
        reach = min(2 + 3 * noise, _SAME_COLOUR) if like_a_grey_retina else _SAME_COLOUR
        border = border[~near]
        backing = cv2.inRange(smooth, colour - reach, colour + reach) & region
        if _is_backing(smooth, backing, region, colour):
            yield backing.view(bool)


def _is_backing(
    smooth: np.ndarray, backing: np.ndarray, region: np.ndarray, colour: np.ndarray
) -> bool:
    """Whether a colour is black or ends at a sharp edge. An even patch of retina fades out."""
    if colour.max() < _BLACK:
        return True
    near, far = (cv2.dilate(backing, np.ones((size, size), np.uint8)) for size in (3, 5))
    beyond = smooth[((far - near) & region).view(bool)]
    return not len(beyond) or np.percentile(np.abs(beyond - colour).max(axis=1), 35) > 18


def _is_oval(outline: np.ndarray, shape: tuple[int, ...]) -> bool:
    return _ellipse(outline[:, 0], shape) is not None


def _ellipse(edge: np.ndarray, shape: tuple[int, ...]) -> tuple[float, float] | None:
    """The width and height of the upright ellipse that an edge of (x, y) points follows, if any.

    Where the picture's border or the camera's sensor cuts the field off, the edge is ignored.
    """
    (left, top), (right, bottom) = edge.min(axis=0), edge.max(axis=0)
    free = edge[((edge > (left + 2, top + 2)) & (edge < (right - 2, bottom - 2))).all(axis=1)]
    if len(free) < 0.35 * len(edge) or len(free) < 60:
        return None
    x, y = ((free - free.mean(axis=0)) / max(shape)).T
    design, kept = np.c_[x * x, y * y, x, y], np.ones(len(free), bool)
    for _ in range(4):  # each round drops more of the notch, and of any shadow's edge
        a, b, c, d = fit = np.linalg.lstsq(design[kept], np.ones(kept.sum()))[0]
        miss = np.abs(design @ fit - 1) / np.hypot(2 * a * x + c, 2 * b * y + d) * max(shape)
        kept = miss <= max(1.0, np.percentile(miss, 75))
    if min(a, b) <= 0 or np.mean(miss < 1.5) < 0.85:
        return None
    size = 1 + c * c / (4 * a) + d * d / (4 * b)
    width, height = (2 * max(shape) * float(np.sqrt(size / one)) for one in (a, b))
    return (width, height) if width < 1.6 * (right - left) else None


def stretch(piece: np.ndarray, shape: tuple[int, ...]) -> float | None:
    """How many times wider than tall a piece's aperture is, or None if it shows no aperture."""
    size = _ellipse(piece[:, 0], shape)
    return size[0] / size[1] if size else None


def is_box(piece: np.ndarray) -> bool:
    """Whether a piece is an upright rectangle, as a cropped photograph is."""
    _, _, cols, rows = cv2.boundingRect(piece)
    return cv2.contourArea(piece) > 0.95 * (cols - 1) * (rows - 1)


def is_solid(piece: np.ndarray) -> bool:
    """Whether a piece has no deep bays, as a field has none."""
    return cv2.contourArea(piece) > 0.9 * cv2.contourArea(cv2.convexHull(piece))


def is_framed(small: np.ndarray, piece: np.ndarray) -> bool:
    """Whether more than a little lettering lies lit around a piece."""
    _, _, cols, rows = cv2.boundingRect(piece)
    slack = 5 if is_box(piece) else 2  # each peeling takes a pixel from every side
    if (
        rows > len(small) - slack and cols > small.shape[1] - slack
    ):  # what lies around it is its corners
        return False
    lit = cv2.inRange(small, np.zeros(3), np.full(3, 45.0)) == 0
    around = cv2.fillConvexPoly(lit.view(np.uint8), cv2.convexHull(piece), 0)
    return cv2.countNonZero(around) > 0.01 * around.size


def overlap(field: Field, piece: np.ndarray, shape: tuple[int, ...]) -> float:
    """The share of their union that a field and a piece, found in a copy of `shape`, both cover."""
    outline = ((field.outline + 0.5) * np.divide(shape[:2], field.shape) - 0.5)[:, ::-1]
    first, second = (
        cv2.fillConvexPoly(np.zeros(shape[:2], np.uint8), corners, 1)
        for corners in (np.rint(outline).astype(np.int32), cv2.convexHull(piece))
    )
    return float(np.logical_and(first, second).sum() / np.logical_or(first, second).sum())


def field_of_piece(photo: np.ndarray, piece: np.ndarray, shape: tuple[int, ...]) -> Field:
    """The field within a piece that was found in a copy of `shape`. Raises ValueError if none."""
    step = np.divide(photo.shape[1::-1], shape[1::-1])
    hull = np.rint((cv2.convexHull(piece)[:, 0] + 0.5) * step - 0.5).astype(np.int32)
    left, top, cols, rows = cv2.boundingRect(hull)
    inside = cv2.fillConvexPoly(np.zeros((rows, cols), np.uint8), hull - (left, top), 1)
    alone = cv2.copyTo(photo[top : top + rows, left : left + cols], inside)
    margin = max(rows, cols) // 25  # so that the corners show a black surround
    alone = cv2.copyMakeBorder(alone, margin, margin, margin, margin, cv2.BORDER_CONSTANT)
    outline = find_field(alone).outline + np.subtract((top, left), margin)
    return Field((photo.shape[0], photo.shape[1]), outline)


def joined_halves(small: np.ndarray, piece: np.ndarray) -> list[np.ndarray]:
    """A piece's parts on either side of a waist or a seam, or nothing if it has neither."""
    left, top, cols, rows = cv2.boundingRect(piece)
    inside = cv2.drawContours(np.zeros(small.shape[:2], np.uint8), [piece], 0, 1, cv2.FILLED)
    in_shadow = _fades_out(small, inside)  # its outline may then have any shape
    box = np.s_[top : top + rows, left : left + cols]
    inside, green = inside[box], small[box][..., 1].astype(np.float32)
    for axis, (plane, mask, start) in enumerate([(green, inside, left), (green.T, inside.T, top)]):
        if join := _seam(plane, mask) or (not in_shadow and _waist(mask)):
            halves = [piece.copy(), piece.copy()]
            for half, limit in zip(halves, (np.minimum, np.maximum), strict=True):
                half[..., axis] = limit(half[..., axis], start + join)
            return halves
    return []


def _fades_out(small: np.ndarray, inside: np.ndarray) -> bool:
    """Whether a region's edge is that of a shadow, and not of an aperture."""
    rim = (inside - _shrunk(inside, 4)).view(bool)
    around = (cv2.dilate(inside, np.ones((9, 9), np.uint8)) - inside).view(bool)
    if not around.any():
        return False
    inner, outer = (np.median(small[one].max(axis=1)) for one in (rim, around))
    return bool(abs(inner - outer) < 2 * _SAME_COLOUR)


def _waist(inside: np.ndarray) -> int | None:
    """The column at which both the upper and the lower edge dip in between two lobes."""
    rows, cols = inside.shape

    def dip(gaps: np.ndarray) -> np.ndarray:
        before, after = np.minimum.accumulate(gaps), np.minimum.accumulate(gaps[::-1])[::-1]
        lobes = np.maximum(before, after)
        return np.where(lobes < 0.06 * rows, gaps - lobes, 0)

    dips = np.minimum(dip(inside.argmax(axis=0)), dip(inside[::-1].argmax(axis=0)))
    column = int(dips.argmax())
    return column if dips[column] > 0.025 * rows and cols / 5 < column < cols * 4 / 5 else None


def _seam(green: np.ndarray, inside: np.ndarray) -> int | None:
    """The column near the middle along all of which the picture changes abruptly."""
    start, stop = green.shape[1] * 2 // 5, green.shape[1] * 3 // 5
    rows = inside[:, start:stop].all(axis=1)
    # In a square close view, a straight vessel would pass for a seam.
    if rows.mean() < 0.4 or stop - start < 16 or green.shape[1] < 1.25 * len(green):
        return None
    middle = green[rows, start:stop]
    steps = np.median(np.abs(middle[:, 2:] - middle[:, :-2]), axis=0)
    return start + int(steps.argmax()) + 1 if steps.max() > 2 + 3 * np.median(steps) else None
