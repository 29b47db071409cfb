"""The features of models of format 1, which must never change. Only such a model loads this."""

import cv2
import numpy as np

from drusenstudio.fundus.disc import (
    CROP_RADII,
    crop,
    disc_and_cup,
    mean_logits,
    placing,
    standardise,
)
from drusenstudio.fundus.field import Field
from drusenstudio.fundus.landmarks import Spot, find_landmarks
from drusenstudio.fundus.outlines import Ellipse, Outlines
from drusenstudio.glaucoma import appearance
from drusenstudio.glaucoma.features import NO_DISC, Examination

OUTLINER = "outlines"
CUPPING = tuple(f"cupping-without-{source}" for source in ("hygd", "acrima", "drishti"))
_SECTORS = 6


def examine(photo: np.ndarray, field: Field, corrected: Outlines | None) -> Examination:
    """Find and measure the disc, or measure it within the ellipses nearest to `corrected`."""
    landmarks = find_landmarks(field.to_working(photo), field.working_mask())
    outlines = corrected or (landmarks.disc and _outline(photo, field, landmarks.disc))
    if not outlines:
        return Examination(NO_DISC)
    disc, cup = Ellipse.of(outlines.disc), Ellipse.of(outlines.cup)
    picture = crop(photo, disc.row, disc.col, CROP_RADII * disc.radius_px)
    vessels = appearance.vessel_contrast(picture)
    if landmarks.fovea and not field.is_crop:
        _, col = field.point_in_photo((landmarks.fovea.row, landmarks.fovea.col))
        side = 1 if col >= disc.col else -1
    else:
        side = appearance.temporal_by_vessels(vessels)
    temporal_right = np.ascontiguousarray(picture[:, ::side])
    features = np.r_[
        float(np.mean([mean_logits(network, picture, 2) for network in CUPPING])),
        _rim(disc, cup, side),
        appearance.colour_and_vessels(temporal_right, vessels[:, ::side]),
        appearance.grid_deviations(standardise(temporal_right), appearance.DISC_CELLS),
    ]
    problem = appearance.disc_problem(field, disc, picture, vessels)
    return Examination(problem, outlines, features, _camera(field, picture, disc))


def _outline(photo: np.ndarray, field: Field, found: Spot) -> Outlines | None:
    row, col = field.point_in_photo((found.row, found.col))
    reach_px = 1.8 * found.radius_px * field.px_per_working_px
    for _ in range(3):
        masks = disc_and_cup(mean_logits(OUTLINER, crop(photo, row, col, reach_px), 2))
        if masks is None:
            return None
        disc, cup = (Ellipse.fit(one).moved(*placing(row, col, reach_px)) for one in masks)
        row, col, reach_px = disc.row, disc.col, 1.6 * disc.radius_px
    return Outlines(disc, cup)


def _rim(disc: Ellipse, cup: Ellipse, side: int) -> np.ndarray:
    """Ratios, and the rim's width in disc radii for each sector."""
    angles = np.linspace(0, 2 * np.pi, 36, endpoint=False) - np.radians(25)
    directions = np.c_[np.sin(angles), side * np.cos(angles)]
    # The gap between the two outlines' tangents is defined even for a cup that is off centre.
    reach = [(one.outline() @ directions.T).max(axis=0) for one in (disc, cup)]
    widths = np.maximum(reach[0] - reach[1], 0) / disc.radius_px
    sectors = widths.reshape(_SECTORS, -1).mean(axis=1)
    tall, wide = disc.extent_px
    ratios = (
        Outlines(disc, cup).vertical_cdr,
        cup.extent_px[1] / wide,
        (cup.radius_px / disc.radius_px) ** 2,
    )
    poles_over_sides = sectors[[1, 2, 4, 5]].mean() - sectors[[0, 3]].mean()
    return np.r_[ratios, widths.min(), poles_over_sides, tall / wide, sectors]


def _camera(field: Field, picture: np.ndarray, disc: Ellipse) -> np.ndarray:
    """The framing, with the disc's size and colour."""
    red, green, blue = np.log(np.array(cv2.mean(picture)[:3]) + 5)
    size = np.log(disc.radius_px / max(field.box_shape)) / 0.3
    return np.r_[
        appearance.framing(field), size, green / 0.5, (red - green) / 0.22, (blue - green) / 0.3
    ]
