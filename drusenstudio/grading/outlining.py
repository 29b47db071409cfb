"""Finds the lesion under a click, and says what accepting or rejecting it covers."""

import cv2
import numpy as np

from drusenstudio.grading.details import Point
from drusenstudio.labels import BUILT_IN_LESIONS, DRUSEN, HYPERPIGMENTATION, Mark

_REACH_PX, _SNAP_PX, _RIM_PX = 48, 2, 3  # at the working scale
_ENOUGH_OF_A_SPOT = 0.75
_DARK_LESIONS = (HYPERPIGMENTATION, "haemorrhage")
_BRIGHT, _DARK = 1, -1

Patch = tuple[np.ndarray, tuple[int, int]]
"""Bool pixels, and the (row, col) of their corner."""


def accepted_at(
    photo: np.ndarray,
    mask: np.ndarray,
    point: Point,
    snap_px: float,
    px_per_working_px: float,
    lesion: str = DRUSEN,
) -> Patch | None:
    """What the wand takes: the outline at the point, and all of the spot that it lies on.

    If most of the spot is already outlined, the outline is taken as it is.
    """
    outline = component_at(mask, point, snap_px)
    if outline is None:
        return outline_at(photo, point, px_per_working_px, lesion)
    spot = _spot_under(outline, photo, point, px_per_working_px, lesion)
    if spot is None:
        return outline
    (outlined, bright), box = _in_one_box([outline, spot], 0, mask.shape)
    if mask[box][bright].mean() >= _ENOUGH_OF_A_SPOT:
        return outline
    return outlined | bright, (box[0].start, box[1].start)


def rejected_at(
    photo: np.ndarray,
    mask: np.ndarray,
    marks: np.ndarray,
    point: Point,
    snap_px: float,
    px_per_working_px: float,
    lesion: str = DRUSEN,
) -> Patch | None:
    """What a rejection covers: the outline at the point, the spot that it lies on, and a rim.

    The next prediction would otherwise leave crumbs around it. A smaller outline goes too if it
    lies mostly in that area and the grader has not marked it. The rest are left whole.
    """
    if (outline := component_at(mask, point, snap_px)) is None:
        return None
    spot = _spot_under(outline, photo, point, px_per_working_px, lesion)
    rim_px = _RIM_PX * px_per_working_px
    parts, box = _in_one_box([outline, spot or outline], round(4 * rim_px), mask.shape)
    covered = _distance_to(parts[0] | parts[1]) <= rim_px
    _, others = cv2.connectedComponents((mask[box] & ~parts[0]).view(np.uint8))
    areas = np.bincount(others.ravel())
    stays = np.bincount(others.ravel(), covered.ravel()) < areas / 2
    stays |= areas > max(outline[0].sum(), np.pi * rim_px**2)
    stays[others[marks[box] == Mark.LESION.value]] = True
    stays[0] = False
    staying = stays[others]
    going = mask[box] & ~staying
    # Background painted right around a neighbour would teach the model to break it up.
    covered = going | (covered & (_distance_to(going) < _distance_to(staying)))
    return covered & (marks[box] != Mark.CANNOT_GRADE.value), (box[0].start, box[1].start)


def _distance_to(mask: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 5)


def _spot_under(
    outline: Patch, photo: np.ndarray, point: Point, px_per_working_px: float, lesion: str
) -> Patch | None:
    """The spot that an outline lies on, sought from the outline's depths nearest the click."""
    pixels, origin = outline
    depth = _distance_to(~np.pad(pixels, 1))[1:-1, 1:-1]
    deep = np.argwhere(depth >= min(depth.max(), _RIM_PX * px_per_working_px)) + origin
    row, col = deep[np.linalg.norm(deep - point, axis=1).argmin()]
    if spot := outline_at(photo, (row, col), px_per_working_px, lesion):
        (outlined, bright), _ = _in_one_box([outline, spot], 0, photo.shape[:2])
        return spot if outlined[bright].any() else None
    return None


def _in_one_box(
    patches: list[Patch], margin_px: int, shape: tuple[int, ...]
) -> tuple[list[np.ndarray], tuple[slice, slice]]:
    """Each patch's pixels in the box that holds them all with a margin, and that box."""
    start = np.maximum(np.min([origin for _, origin in patches], axis=0) - margin_px, 0)
    ends = [np.add(origin, pixels.shape) for pixels, origin in patches]
    stop = np.minimum(np.max(ends, axis=0) + margin_px, shape)
    placed = [
        np.pad(pixels, np.c_[origin - start, stop - end])
        for (pixels, origin), end in zip(patches, ends, strict=True)
    ]
    return placed, (slice(int(start[0]), int(stop[0])), slice(int(start[1]), int(stop[1])))


def component_at(mask: np.ndarray, point: Point, snap_px: float) -> Patch | None:
    """The connected part of `mask` at the point, or the nearest within `snap_px` of it."""
    (row, col), reach = np.rint(point).astype(int), int(snap_px) + 1
    top, left = max(row - reach, 0), max(col - reach, 0)
    near = np.argwhere(mask[top : max(row + reach + 1, 0), left : max(col + reach + 1, 0)]) + (
        top,
        left,
    )
    if not len(near):
        return None
    seed = near[np.linalg.norm(near - (row, col), axis=1).argmin()]
    filled = mask.astype(np.uint8)
    x, y, width, height = cv2.floodFill(filled, None, (int(seed[1]), int(seed[0])), (2,), flags=8)[
        3
    ]
    return filled[y : y + height, x : x + width] == 2, (y, x)


def outline_at(
    photo: np.ndarray, point: Point, px_per_working_px: float, lesion: str = DRUSEN
) -> Patch | None:
    """The spot at the point, cut at half its contrast with its surroundings.

    It is bright or dark as the lesion is, and either for a lesion of the user's own.
    """
    shades = (_DARK if lesion in _DARK_LESIONS else _BRIGHT,)
    either = lesion not in BUILT_IN_LESIONS
    # Atrophy and haemorrhages can be far wider than any druse.
    for widening in (1,) if lesion == DRUSEN else (1, 2, 4):
        reach = round(widening * _REACH_PX * px_per_working_px)
        found = _spot(
            photo, point, px_per_working_px, reach, (_BRIGHT, _DARK) if either else shades
        )
        if found:
            return found
    return None


def _spot(
    photo: np.ndarray, point: Point, px_per_working_px: float, reach: int, shades: tuple[int, ...]
) -> Patch | None:
    """The spot that is narrower than `reach`, in whichever of the shades stands out more."""
    row, col = np.rint(point).astype(int)
    if not (0 <= row < photo.shape[0] and 0 <= col < photo.shape[1]):
        return None
    top, left = max(row - reach, 0), max(col - reach, 0)
    near = photo[top : row + reach + 1, left : col + reach + 1, 1].astype(np.float32)
    green = cv2.GaussianBlur(near, (0, 0), px_per_working_px)
    distance = np.hypot(
        *np.ogrid[top - row : top - row + len(green), left - col : left - col + green.shape[1]]
    )
    around = distance < 0.6 * reach
    contrast = green[row - top, col - left] - np.median(green[around])
    level = green * max(shades, key=lambda shade: shade * contrast)
    peak = np.unravel_index(
        np.where(distance <= _SNAP_PX * px_per_working_px + 0.5, level, -np.inf).argmax(),
        level.shape,
    )
    floor = np.percentile(level[around], 35)
    if level[peak] - floor < 0.05 * (abs(floor) + 10):
        return None
    # Where half height runs into the neighbours, a higher cut parts it from them.
    for height in (0.5, 0.6, 0.7, 0.8):
        found = component_at(
            level > floor + height * (level[peak] - floor), (float(peak[0]), float(peak[1])), 0
        )
        if found and max(found[0].shape) < reach:
            return found[0], (int(top + found[1][0]), int(left + found[1][1]))
    return None
