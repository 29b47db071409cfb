"""Measures of a crop around the disc: its vessels, its pallor, and the paper's grid.

Stored models of every feature set depend on these, so a changed measure must be a new function.
"""

import cv2
import numpy as np

from drusenstudio.fundus.disc import CROP_PX, CROP_RADII, standardise
from drusenstudio.fundus.field import Field, resize
from drusenstudio.fundus.outlines import Ellipse

DISC_CELLS, _FIELD_CELLS = 4, 10
_LEAST_DISC_PX = 30
_LEAST_PALLOR = 1.02
_LEAST_COLOUR = 2  # grey levels between the strongest channel and the weakest
_LEAST_VESSEL_CONTRAST = 0.04

# Each pixel's place in the crop, in disc radii from the centre.
_ACROSS = (np.arange(CROP_PX) + 0.5) / CROP_PX * 2 * CROP_RADII - CROP_RADII
_RADII = np.hypot(_ACROSS[:, None], _ACROSS)
_POLES = np.abs(_ACROSS[:, None]) > np.abs(_ACROSS)


def vessel_contrast(picture: np.ndarray) -> np.ndarray:
    """How much darker each pixel is than the retina on both sides of it, from 0 to 1."""
    green = cv2.GaussianBlur(picture[..., 1].astype(np.float32), (0, 0), 1)
    closed = cv2.morphologyEx(
        green, cv2.MORPH_CLOSE, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (13, 13))
    )
    return (closed - green) / (closed + 10)


def temporal_by_vessels(vessels: np.ndarray) -> int:
    """A guess at the temporal side, 1 for right and -1 for left: the vessels leave by the other."""
    lean_to_right = (vessels * _ACROSS)[_RADII < 1].sum()
    return -1 if lean_to_right > 0 else 1


def looks_like_disc(picture: np.ndarray) -> bool:
    """Whether the crop's middle is paler than the retina around it. A fovea's is darker."""
    green = cv2.GaussianBlur(picture[..., 1], (0, 0), 1.5) + 10.0
    around = green[(_RADII > 1.15) & (_RADII < CROP_RADII) & (picture.max(axis=2) > 8)]
    middle = np.percentile(green[_RADII < 0.7], 90)
    return around.size == 0 or bool(middle > _LEAST_PALLOR * np.percentile(around, 60))


def disc_problem(field: Field, disc: Ellipse, picture: np.ndarray, vessels: np.ndarray) -> str:
    """Why the disc cannot be graded, or "" if it can."""
    if np.ptp(picture, axis=2).mean() < _LEAST_COLOUR:
        return "the photograph is not in colour, and discs are measured only in colour"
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


def nerve_fibre_signs(picture: np.ndarray, vessels: np.ndarray) -> np.ndarray:
    """How bright the retina is above and below the disc, and how plain its vessels are there.

    The nerve fibres are thickest there. Each is relative to the rest of the crop. Where the field's
    edge hides one side, the opposite side is left out too, or a slope in the light would count.
    """
    lit = picture.max(axis=2) > 8
    lit &= lit[::-1, ::-1]
    around = (_RADII > 1.1) & (_RADII < 1.45) & lit
    retina, green = around & (vessels <= np.percentile(vessels, 60)), np.log(picture[..., 1] + 10.0)
    poles, sides = retina & _POLES, retina & ~_POLES
    sheen = green[poles].mean() - green[sides].mean() if poles.any() and sides.any() else 0.0
    seen = vessels[(_RADII > 1.05) & (_RADII < 1.4) & _POLES & lit]
    arcades = seen.sum() / max(seen.size, 1)
    return np.array([sheen, arcades / (np.percentile(vessels[_RADII < 1.4], 95) + 1e-3)])


def colour_and_vessels(picture: np.ndarray, contrast: np.ndarray) -> np.ndarray:
    """Five measures of a crop whose temporal side is on the right.

    They are the pallor, the pale share of the disc, the vessels on the disc and around it, and
    their nasal shift.
    """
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


def framing(field: Field) -> np.ndarray:
    """Describe a camera by its pictures' shape, the share that the field fills, and its size.

    Each is in units such that one camera's photographs stay within about 1 of each other.
    """
    rows, cols = field.shape
    fill = field.area_px / (rows * cols)
    return np.array([np.log(cols / rows) / 0.04, fill / 0.05, np.log(max(field.box_shape)) / 0.15])
