"""Finds the necks of outlines, by a watershed on the distance to their edges.

It works at the working scale, so that a photograph's resolution has no part in its count.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from drusenstudio.fundus.field import resize

NECK = 0.8
"""An outline has a neck where it narrows to less than this share of the smaller side's width."""

_SHALLOWEST_NECK_PX = 0.5
_SMALLEST_RADIUS_PX = 1.8
_FINER = 2  # edges are measured at this many samples to a working pixel
_SHEET_PX = 512
_AROUND = np.ones((3, 3), np.uint8)

_Box = tuple[slice, slice]


def necks(outlines: Sequence[np.ndarray], px_per_working_px: float) -> dict[int, np.ndarray]:
    """The bool lines across the necks of those bool outlines that have any, by place in the list."""
    depths, shortest_px = {}, 4 * _SMALLEST_RADIUS_PX * px_per_working_px
    for place, outline in enumerate(outlines):
        if max(outline.shape) >= shortest_px:
            depth = _depth(outline, px_per_working_px)
            if _peaks(depth)[0] > 1:
                depths[place] = depth
    if not depths:
        return {}
    sheet, boxes = _on_one_sheet(depths)  # one watershed is far quicker than one for each
    lobes, lines = _lobes(sheet), {}
    for place, box in boxes.items():
        own = lobes[box]
        if own[own > 0].min() < own.max():
            for _ in range(2):  # the outline's own edge can lie just outside its resampled one
                own = np.where(own > 0, own, cv2.dilate(own, _AROUND))
            size = outlines[place].shape[::-1]
            spread = cv2.resize(own[1:-1, 1:-1], size, interpolation=cv2.INTER_NEAREST_EXACT)
            lines[place] = borders(spread) & outlines[place]
    return lines


def borders(numbers: np.ndarray) -> np.ndarray:
    """The bool line along which differently numbered regions touch. It lies in the lower one."""
    line: np.ndarray = (cv2.dilate(numbers, _AROUND) > numbers) & (numbers > 0)
    return line


def with_margin(picture: np.ndarray, px: int) -> np.ndarray:
    """Pad with zeros. On small arrays, this takes a fraction of the time of `np.pad`."""
    return cv2.copyMakeBorder(picture, px, px, px, px, cv2.BORDER_CONSTANT)


def _depth(outline: np.ndarray, px_per_working_px: float) -> np.ndarray:
    """The distance to an outline's edge, at the working scale and with a margin of one pixel."""
    rows, cols = (max(round(side / px_per_working_px), 1) for side in outline.shape)
    fine = with_margin(resize(outline * np.uint8(255), (_FINER * rows, _FINER * cols)), _FINER)
    inside = cv2.GaussianBlur(fine, (5, 5), 1) > 127  # the blur takes off the pixels' corners
    depth = cv2.distanceTransform(inside.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return resize(depth, (rows + 2, cols + 2)) / np.float32(_FINER)


def _peaks(depth: np.ndarray) -> tuple[int, np.ndarray]:
    """How many places are wide enough to be a druse's centre, and an array that numbers them."""
    peaks = (depth == cv2.dilate(depth, _AROUND)) & (depth >= _SMALLEST_RADIUS_PX)
    count, numbers = cv2.connectedComponents(peaks.view(np.uint8))
    return count - 1, numbers


def _on_one_sheet(tiles: dict[int, np.ndarray]) -> tuple[np.ndarray, dict[int, _Box]]:
    """Lay tiles side by side in rows, tallest first, and say where each went."""
    width = max(_SHEET_PX, *(tile.shape[1] for tile in tiles.values()))
    boxes, top, bottom, left = {}, 0, 0, 0
    for key in sorted(tiles, key=lambda key: -len(tiles[key])):
        rows, cols = tiles[key].shape
        if left + cols > width:
            top, left = bottom, 0
        boxes[key] = slice(top, top + rows), slice(left, left + cols)
        bottom, left = max(bottom, top + rows), left + cols
    sheet = np.zeros((bottom, width), np.float32)
    for key, box in boxes.items():
        sheet[box] = tiles[key]
    return sheet, boxes


def _lobes(depth: np.ndarray) -> np.ndarray:
    """Number each peak's basin, and merge those with no neck between them, the widest pass first."""
    from skimage.segmentation import watershed

    count, markers = _peaks(depth)
    basins = watershed(-depth, markers, connectivity=2, mask=depth > 0)  # type: ignore[no-untyped-call]
    heights, merged_into = np.zeros(count + 1), list(range(count + 1))
    heights[markers[markers > 0]] = depth[markers > 0]

    def lobe(basin: int) -> int:
        while merged_into[basin] != basin:
            basin = merged_into[basin]
        return basin

    for width, *pair in _passes(basins, depth):
        lower, higher = sorted(map(lobe, pair), key=heights.__getitem__)
        if width > min(NECK * heights[lower], heights[lower] - _SHALLOWEST_NECK_PX):
            merged_into[lower] = higher
    lobes: np.ndarray = np.array([lobe(basin) for basin in range(count + 1)], np.float32)[basins]
    return lobes


def _passes(basins: np.ndarray, depth: np.ndarray) -> list[tuple[float, int, int]]:
    """The greatest depth at which each two basins meet, with their numbers, the deepest first."""
    found = []
    for here, there in ((np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:])):
        one, other = basins[here], basins[there]
        meet = (one != other) & (one > 0) & (other > 0)
        found.append([(depth[here][meet] + depth[there][meet]) / 2, one[meet], other[meet]])
    widths, first, second = (np.concatenate(column) for column in zip(*found, strict=True))
    order = np.argsort(-widths, kind="stable")
    _, deepest = np.unique((first.astype(np.int64) << 32 | second)[order], return_index=True)
    kept = order[np.sort(deepest)]
    return list(zip(*(column[kept].tolist() for column in (widths, first, second)), strict=True))
