"""Measures a lesion's mask on the ETDRS grid."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from drusenstudio.fundus.field import Field
from drusenstudio.grading.geometry import Geometry
from drusenstudio.grading.outlining import Patch
from drusenstudio.grading.questions import SIZES
from drusenstudio.grading.splitting import Split, split_mask

RADII_UM = (500.0, 1500.0, 3000.0)
QUADRANTS = ("superior", "nasal", "inferior", "temporal")
SUBFIELDS = ("centre", *(f"{ring} {side}" for ring in ("inner", "outer") for side in QUADRANTS))
OUTSIDE = len(SUBFIELDS)
MEDIUM_UM, LARGE_UM = 63.0, 125.0

_FULL_AREAS_MM2 = np.repeat(np.diff(np.pi * np.square([0, *RADII_UM])) / (1, 4, 4), (1, 4, 4)) / 1e6
_SAMPLES = 300  # across the grid, to find how much of it was seen
_DIRECTIONS = np.array(
    [(np.cos(a), np.sin(a)) for a in np.linspace(0, np.pi, 60, endpoint=False)], np.float32
).T


@dataclass(frozen=True)
class Druse:
    """One druse as it is counted. `diameter_um` is its shortest, and `subfield` holds its centre."""

    row: float
    col: float
    area_px: int
    diameter_um: float
    subfield: int

    @property
    def size(self) -> str:
        """Its size class: small, medium or large."""
        _, small, medium, large = SIZES
        if self.diameter_um >= LARGE_UM:
            return large
        return medium if self.diameter_um >= MEDIUM_UM else small


@dataclass(frozen=True)
class Tally:
    """A subfield, or the whole grid. `percent` is of the part seen; with none seen, all is None.

    Only drusen have the counts by size, and a largest.
    """

    seen_percent: float
    area_mm2: float | None = None
    percent: float | None = None
    small: int | None = None
    medium: int | None = None
    large: int | None = None
    largest_um: float | None = None

    @property
    def partly_seen(self) -> bool:
        return round(self.seen_percent) < 100


@dataclass(frozen=True)
class Grid:
    """A lesion's measurements in each subfield and in all of them. `drusen` includes any outside."""

    subfields: dict[str, Tally]
    total: Tally
    drusen: list[Druse]

    @property
    def largest(self) -> Druse | None:
        """The largest druse whose centre lies in the grid, which sets the stage."""
        inside = (druse for druse in self.drusen if druse.subfield != OUTSIDE)
        return max(inside, key=lambda druse: druse.diameter_um, default=None)


def subfield_at(rows: np.ndarray, cols: np.ndarray, geometry: Geometry) -> np.ndarray:
    """The subfield of each point, as an index into SUBFIELDS, or OUTSIDE."""
    assert geometry.fovea
    assert geometry.um_per_px
    down, nasal = rows - geometry.fovea[0], (cols - geometry.fovea[1]) * geometry.nasal
    squared = (down**2 + nasal**2) * geometry.um_per_px**2
    ring = sum((squared > radius**2).astype(np.int8) for radius in RADII_UM)
    quadrant = np.where(
        np.abs(down) > np.abs(nasal), np.where(down < 0, 0, 2), np.where(nasal > 0, 1, 3)
    )
    return np.where(ring == 0, 0, np.minimum(4 * ring - 3 + quadrant, OUTSIDE))


def diameter_px(pixels: np.ndarray) -> float:
    """The shortest diameter of a bool region."""
    contours, _ = cv2.findContours(
        pixels.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    reach = np.concatenate(contours)[:, 0].astype(np.float32) @ _DIRECTIONS
    # Contours run through pixel centres, which is one pixel less than the width.
    return float((reach.max(axis=0) - reach.min(axis=0)).min()) + 1


def measure_drusen(drusen: Sequence[Patch], geometry: Geometry) -> list[Druse]:
    """Each druse's place and size, in the order given."""
    assert geometry.um_per_px
    found = []
    for pixels, (top, left) in drusen:
        sums = cv2.moments(pixels.view(np.uint8), binaryImage=True)
        centre = top + sums["m01"] / sums["m00"], left + sums["m10"] / sums["m00"]
        found.append((*centre, round(sums["m00"]), diameter_px(pixels) * geometry.um_per_px))
    rows, cols = np.reshape(found, (-1, 4)).T[:2]
    subfields = subfield_at(rows, cols, geometry).tolist()
    return [Druse(*one, subfield) for one, subfield in zip(found, subfields, strict=True)]


def _seen_shares(field: Field, ungradable: np.ndarray, geometry: Geometry) -> np.ndarray:
    assert geometry.fovea
    assert geometry.um_per_px
    across = np.linspace(-1, 1, _SAMPLES) * RADII_UM[-1] / geometry.um_per_px
    rows, cols = np.meshgrid(geometry.fovea[0] + across, geometry.fovea[1] + across, indexing="ij")
    corners = (field.outline - (rows[0, 0], cols[0, 0])) / (across[1] - across[0])
    seen = cv2.fillConvexPoly(
        np.zeros(rows.shape, np.uint8), np.rint(corners[:, ::-1] * 16).astype(np.int32), 1, shift=4
    )
    nearest = tuple(
        np.clip(np.rint(x).astype(int), 0, side - 1)
        for x, side in zip((rows, cols), field.shape, strict=True)
    )
    subfields = subfield_at(rows, cols, geometry).ravel()
    shares = np.bincount(subfields, (seen > ungradable[nearest]).ravel()) / np.bincount(subfields)
    return shares[:OUTSIDE]


def measure_grid(
    mask: np.ndarray,
    ungradable: np.ndarray,
    field: Field,
    geometry: Geometry,
    sized: bool = True,
    pieces: Sequence[Patch] | None = None,
) -> Grid:
    """Measure a bool mask in each subfield of the grid.

    Area goes to the subfield of each pixel, and a druse's count to that of its centre.
    Leave `sized` off for a lesion other than drusen, which has areas but no size classes.
    `pieces` are the drusen to count. By default, the mask is split at its necks.
    """
    assert geometry.um_per_px
    rows, cols = np.divmod(np.flatnonzero(mask), mask.shape[1])
    pixels = np.bincount(subfield_at(rows, cols, geometry), minlength=OUTSIDE + 1)[:OUTSIDE]
    areas_mm2 = pixels * (geometry.um_per_px / 1000) ** 2
    seen_mm2 = _seen_shares(field, ungradable, geometry) * _FULL_AREAS_MM2
    if sized and pieces is None:
        pieces = split_mask(mask, Split(), field.px_per_working_px).drusen
    drusen = measure_drusen(pieces or [], geometry)

    def tally(chosen: slice) -> Tally:
        area, seen, full = (
            float(part[chosen].sum()) for part in (areas_mm2, seen_mm2, _FULL_AREAS_MM2)
        )
        if not seen:
            return Tally(0.0)
        cover = 100 * seen / full, area, min(100 * area / seen, 100)
        if not sized:
            return Tally(*cover)
        inside = [druse for druse in drusen if chosen.start <= druse.subfield < chosen.stop]
        small, medium, large = (sum(druse.size == size for druse in inside) for size in SIZES[1:])
        largest = max((druse.diameter_um for druse in inside), default=None)
        return Tally(*cover, small, medium, large, largest)

    subfields = {name: tally(slice(i, i + 1)) for i, name in enumerate(SUBFIELDS)}
    return Grid(subfields, tally(slice(0, OUTSIDE)), drusen)
