"""Examines a photograph's disc, which gives the features that a model scores."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from drusenstudio.fundus.disc import CROP_RADII, OUTLINER, crop, outline_disc, standardise
from drusenstudio.fundus.field import Field
from drusenstudio.fundus.outlines import Ellipse, Outlines
from drusenstudio.fundus.survey import second_look
from drusenstudio.glaucoma import appearance
from drusenstudio.glaucoma.appearance import DISC_CELLS, grid_deviations

FEATURE_SET = "disc-2"
"""Stored with models and examinations. It must change whenever a feature or the outliner does."""
FORMAT_1_FEATURES = "disc-1"

NO_DISC = "no optic disc was found"

_SECTORS = ("temporal", "inferotemporal", "inferonasal", "nasal", "superonasal", "superotemporal")
# Each measure's weight in the compact set, and in the wide one.
_MEASURES = {
    "vertical ratio": (1, 1.5),
    "thinnest rim at a pole": (1, 1),
    "rim of the thinner pole": (1, 0.5),
    "diameter ratio": (0.5, 0.5),
    "cup's ovality": (0.5, 0.5),
    "nerve-fibre sheen": (0.5, 0.5),
    "vessels at the poles": (0.5, 0.5),
    **dict.fromkeys(("horizontal ratio", "poles over sides", "disc's ovality"), (0, 0.5)),
    **{f"{sector} rim": (0, 0.5) for sector in _SECTORS},
    **dict.fromkeys(("pallor", "pale share", "vessels on the disc"), (0, 0.5)),
    **dict.fromkeys(("vessels around it", "vessels' nasal shift"), (0, 0.5)),
    **{f"grid {cell}": (0, 0.4) for cell in range(5 * DISC_CELLS**2)},
}
SIZES = {FEATURE_SET: (len(_MEASURES), 3), FORMAT_1_FEATURES: (98, 7)}
"""How many features each set has, and how many measures of the camera."""

_AROUND = np.radians(np.arange(0, 360, 10))  # from the temporal side, then downwards
_REACH_IN_FIELDS = 0.14  # about two disc radii on a 45° camera, and enough on a 30° one

Point = tuple[float, float]


class Weighting(NamedTuple):
    """How a machine weighs the standardised features, so that weak ones do not drown the strong.

    `width` multiplies the paper's kernel width.
    """

    name: str
    weights: np.ndarray
    width: float = 1.0


_WEIGHTS = np.array(list(_MEASURES.values()), float)
# So wide a kernel is nearly linear, which keeps the score rising from the least cup to the largest.
COMPACT = Weighting("the compact features", _WEIGHTS[:, 0], 200.0)
WIDE = Weighting("the wide features, with the paper's grid", _WEIGHTS[:, 1], 4.0)


class Anchors(NamedTuple):
    """What is known of a photograph before its disc is examined.

    The landmarks are (row, col), and `eye` is "left", "right" or "".
    """

    disc: Point | None = None
    fovea: Point | None = None
    eye: str = ""

    def temporal(self, field: Field, disc_col: float) -> int:
        """1 if the temporal side is to the right in the picture, -1 if left, and 0 if unknown."""
        if self.fovea and not field.is_crop:
            return 1 if self.fovea[1] > disc_col else -1
        return {"left": 1, "right": -1}.get(self.eye, 0)


@dataclass(frozen=True, eq=False)
class Examination:
    """What a photograph shows of its disc. With no disc, only `problem` is set.

    `problem` says why the disc cannot be graded. `camera` describes the photograph's framing,
    by which a calibration knows the photographs that it applies to.
    """

    problem: str = ""
    outlines: Outlines | None = None
    features: np.ndarray | None = None
    camera: np.ndarray | None = None


def examine(
    photo: np.ndarray,
    field: Field,
    anchors: Anchors,
    corrected: Outlines | None = None,
    feature_set: str = FEATURE_SET,
) -> Examination:
    """Outline and measure the disc, or measure it within a grader's `corrected` outlines."""
    if feature_set == FORMAT_1_FEATURES:
        from drusenstudio.glaucoma import format_1

        return format_1.examine(photo, field, corrected)
    outlines = corrected or find_outlines(photo, field, anchors.disc)
    if not outlines:
        return Examination(NO_DISC)
    disc = outlines.disc
    picture = crop(photo, disc.row, disc.col, CROP_RADII * disc.radius_px)
    if not (corrected or appearance.looks_like_disc(picture)):
        return Examination(NO_DISC)
    vessels = appearance.vessel_contrast(picture)
    side = anchors.temporal(field, disc.col) or appearance.temporal_by_vessels(vessels)
    temporal_right = np.ascontiguousarray(picture[:, ::side])
    cup_and_rim = _cup_and_rim(outlines, side)
    features = np.r_[
        cup_and_rim[:5],
        appearance.nerve_fibre_signs(picture, vessels),
        cup_and_rim[5:],
        appearance.colour_and_vessels(temporal_right, vessels[:, ::side]),
        grid_deviations(standardise(temporal_right), DISC_CELLS),
    ]
    # A crop does not show its camera's framing, so all crops count as one camera.
    camera = np.zeros(3) if field.is_crop else appearance.framing(field)
    problem = appearance.disc_problem(field, Ellipse.of(disc), picture, vessels)
    return Examination(problem, outlines, features, camera)


def find_outlines(
    photo: np.ndarray, field: Field, disc: Point | None, network: str = OUTLINER
) -> Outlines | None:
    """Outline the disc at its landmark, or else where a second look finds it.

    The outliner is never run elsewhere, because it would draw a disc on any bright patch.
    """
    disc = disc or second_look(photo, field)
    reach_px = (0.5 if field.is_crop else _REACH_IN_FIELDS) * max(field.box_shape)
    return outline_disc(photo, disc, reach_px, network) if disc else None


def _cup_and_rim(outlines: Outlines, side: int) -> np.ndarray:
    """Ratios, and rim widths in disc radii, in the order of _MEASURES."""
    disc, cup = outlines.disc, outlines.cup
    rim = outlines.rim_px(_AROUND if side > 0 else np.pi - _AROUND) / disc.radius_px
    temporal, inferior, nasal, superior = np.roll(rim, 4).reshape(4, -1)
    sectors = np.roll(rim, 3).reshape(len(_SECTORS), -1).mean(axis=1)
    (tall, wide), (cup_tall, cup_wide) = disc.extent_px, cup.extent_px
    return np.r_[
        outlines.vertical_cdr,
        min(inferior[1:-1].min(), superior[1:-1].min()),
        min(inferior.mean(), superior.mean()),
        cup.radius_px / disc.radius_px,
        cup_tall / cup_wide,
        cup_wide / wide,
        np.mean(inferior + superior - temporal - nasal) / 2,
        tall / wide,
        sectors,
    ]
