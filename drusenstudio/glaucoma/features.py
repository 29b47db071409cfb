"""What the SVM sees of a photograph: the disc's anatomy, a network's opinion, and the paper's grid."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from drusenstudio.bundled import RESOURCES
from drusenstudio.fundus.disc import (
    CROP_PX,
    CROP_RADII,
    Ellipse,
    Outlines,
    both_ways,
    crop,
    outline_disc,
    standardise,
)
from drusenstudio.fundus.field import Field, resize
from drusenstudio.fundus.landmarks import find_landmarks
from drusenstudio.fundus.reading import pixel_digest

SOURCES = ("hygd", "acrima", "drishti")
"""The public sets behind the cupping networks. Each network left one of them out."""

_SECTORS = ("temporal", "inferotemporal", "inferonasal", "nasal", "superonasal", "superotemporal")
_DISC_CELLS, _FIELD_CELLS = 4, 10
ANATOMY = (
    *(
        "vertical ratio",
        "horizontal ratio",
        "area ratio",
        "thinnest rim",
        "poles over sides",
        "ovality",
    ),
    *(f"{sector} rim" for sector in _SECTORS),
    *("pallor", "pale share", "vessels on the disc", "vessels around it", "vessels' nasal shift"),
)
# Standardised features are multiplied by these, or the many weak ones would drown the few strong.
WEIGHTS = np.r_[1.5, 1.5, np.full(len(ANATOMY) - 1, 0.5), np.full(5 * _DISC_CELLS**2, 0.25)]

CAMERA_MEASURES = 7

_LEAST_DISC_PX = 30
_LEAST_VESSEL_CONTRAST = 0.04

_ACROSS = (np.arange(CROP_PX) + 0.5) / CROP_PX * 2 * CROP_RADII - CROP_RADII
_RADII = np.hypot(_ACROSS[:, None], _ACROSS)


@dataclass(frozen=True, eq=False)
class Examination:
    """What a photograph shows of its disc. With no disc, only `problem` is set.

    `problem` says why the disc cannot be graded, and `camera` describes the photograph's look.
    """

    problem: str = ""
    outlines: Outlines | None = None
    features: np.ndarray | None = None
    camera: np.ndarray | None = None


def examine(photo: np.ndarray, field: Field, corrected: Outlines | None = None) -> Examination:
    """Find and measure the disc, or measure it within a grader's `corrected` outlines."""
    inside = field.working_mask()
    landmarks = find_landmarks(field.to_working(photo), inside)
    outlines = corrected or (landmarks.disc and outline_disc(photo, field, landmarks.disc))
    if not outlines:
        return Examination("no optic disc was found")
    disc = outlines.disc
    picture = crop(photo, disc.row, disc.col, CROP_RADII * disc.radius_px)
    vessels = _vessel_contrast(picture)
    if landmarks.fovea and not field.is_crop:
        side = np.sign(
            field.point_in_photo((landmarks.fovea.row, landmarks.fovea.col))[1] - disc.col
        )
    else:  # the vessels leave on the nasal side
        side = -np.sign((vessels * _ACROSS)[_RADII < 1].sum())
    side = int(side) or 1
    temporal_right = np.ascontiguousarray(picture[:, ::side])
    features = np.r_[
        cupping(picture, _networks_for(photo)),
        _rim(outlines, side),
        _colour_and_vessels(temporal_right, vessels[:, ::side]),
        grid_deviations(standardise(temporal_right), _DISC_CELLS),
    ]
    return Examination(
        _problem(field, disc, picture, vessels), outlines, features, _camera(field, picture, disc)
    )


def cupping(picture: np.ndarray, left_out: tuple[str, ...]) -> float:
    """The mean glaucoma logit of the networks that left out those sources."""
    return float(np.mean([both_ways(f"cupping-without-{source}", picture) for source in left_out]))


@cache
def _training_photos() -> dict[str, str]:
    lines = (RESOURCES / "cupping-photos.txt").read_text().splitlines()
    return dict(line.split() for line in lines)


def _networks_for(photo: np.ndarray) -> tuple[str, ...]:
    """A photograph from a public training set gets only the network that never saw that set."""
    source = _training_photos().get(pixel_digest(photo)[:16])
    return (source,) if source else SOURCES


def _vessel_contrast(picture: np.ndarray) -> np.ndarray:
    green = cv2.GaussianBlur(picture[..., 1].astype(np.float32), (0, 0), 1)
    closed = cv2.morphologyEx(
        green, cv2.MORPH_CLOSE, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (13, 13))
    )
    return (closed - green) / (closed + 10)


def _problem(field: Field, disc: Ellipse, picture: np.ndarray, vessels: np.ndarray) -> str:
    # The outliner shrinks a cut disc to what it sees, so some retina must show all round.
    around = Ellipse(disc.row, disc.col, *[1.08 * max(disc.height_px, disc.width_px)] * 2)
    if np.mean([field.contains(point) for point in around.outline(36)]) < 0.92:
        return "the optic disc is cut off by the edge of the photograph"
    if 2 * disc.radius_px < _LEAST_DISC_PX:
        return f"the optic disc is under {_LEAST_DISC_PX} px across"
    if np.percentile(vessels[_RADII < 1.2], 95) < _LEAST_VESSEL_CONTRAST:
        return "the optic disc is too blurred or dark to grade"
    if np.mean(picture[_RADII < 1, 1] >= 250) > 0.6:
        return "the optic disc is overexposed"
    return ""


def _rim(outlines: Outlines, side: int) -> np.ndarray:
    """Ratios, and the rim's width in disc radii for each sector."""
    disc, cup = outlines.disc, outlines.cup
    angles = np.linspace(0, 2 * np.pi, 36, endpoint=False) - np.radians(25)
    directions = np.c_[np.sin(angles), side * np.cos(angles)]
    # The gap between the two outlines' tangents is defined even for a cup that is off centre.
    reach = [(one.outline() @ directions.T).max(axis=0) for one in (disc, cup)]
    widths = np.maximum(reach[0] - reach[1], 0) / disc.radius_px
    sectors = widths.reshape(len(_SECTORS), -1).mean(axis=1)
    tall, wide = disc.extent_px
    ratios = outlines.vertical_cdr, cup.extent_px[1] / wide, (cup.radius_px / disc.radius_px) ** 2
    poles_over_sides = sectors[[1, 2, 4, 5]].mean() - sectors[[0, 3]].mean()
    return np.r_[ratios, widths.min(), poles_over_sides, tall / wide, sectors]


def _colour_and_vessels(picture: np.ndarray, contrast: np.ndarray) -> np.ndarray:
    green = standardise(picture)[1]
    disc, centre = _RADII < 1, _RADII < 0.5
    ring, around = disc & (_RADII > 0.75), (_RADII > 1.05) & (_RADII < CROP_RADII)
    vessel = contrast > 0.4 * np.percentile(contrast[disc | around], 97)
    low, high = np.percentile(green[disc], [25, 99])
    return np.array(
        [
            np.percentile(green[centre], 70) - np.percentile(green[ring], 70),
            np.mean(green[disc] > (low + high) / 2),
            vessel[disc].mean(),
            vessel[around].mean(),
            -(vessel * _ACROSS)[disc].sum() / (vessel[disc].sum() + 1),
        ]
    )


def grid_deviations(planes: np.ndarray, cells: int) -> np.ndarray:
    """The paper's features: in each cell, the standard deviation of colour and of texture.

    `planes` is (3, n, n). The texture planes are the green gradient and the green Laplacian.
    """
    green = cv2.GaussianBlur(planes[1], (0, 0), 1)
    gradient = cv2.magnitude(cv2.Sobel(green, -1, 1, 0), cv2.Sobel(green, -1, 0, 1))
    stack = np.array([*planes, gradient, cv2.Laplacian(green, -1)])
    size = len(green) // cells
    return stack.reshape(5, cells, size, cells, size).std(axis=(2, 4)).ravel()


def whole_field_grid(photo: np.ndarray, field: Field) -> np.ndarray:
    """The grid over the whole photograph, as the paper took it: 500 values."""
    picture = resize(photo[field.box], (32 * _FIELD_CELLS,) * 2)
    return grid_deviations(standardise(picture), _FIELD_CELLS)


def _camera(field: Field, picture: np.ndarray, disc: Ellipse) -> np.ndarray:
    """Framing, resolution and colour, each in steps that one camera's photographs stay within."""
    rows, cols = field.shape
    red, green, blue = np.log(np.array(cv2.mean(picture)[:3]) + 5)
    return np.array(
        [
            np.log(cols / rows) / 0.04,
            field.area_px / (rows * cols) / 0.05,
            np.log(max(field.box_shape)) / 0.15,
            np.log(disc.radius_px / max(field.box_shape)) / 0.3,
            green / 0.5,
            (red - green) / 0.22,
            (blue - green) / 0.3,
        ]
    )
