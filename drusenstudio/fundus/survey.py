"""What can be found in a photograph with no help: landmarks that can be trusted, and its quality."""

import math
from dataclasses import dataclass
from typing import Any, Self

import cv2
import numpy as np

from drusenstudio.fundus.disc_check import check_disc
from drusenstudio.fundus.field import Field, resize
from drusenstudio.fundus.landmarks import DISC_RADIUS, Spot, find_landmarks
from drusenstudio.fundus.quality import ungradable_reason

_TRUSTED = 0.6
_LEAST_DISC_IN_VIEW = 0.2
_STEEPEST_DEG = 30
_DISTANCE_IN_FIELDS = 0.2, 0.75  # from about a 75° camera to a 22° one


@dataclass(frozen=True)
class Survey:
    """The landmarks that were found in a photograph and can be trusted, and its quality.

    Points are (row, col) in the photograph. `quality` is why it cannot be graded, or "".
    """

    fovea: tuple[float, float] | None
    disc: tuple[float, float] | None
    quality: str

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(**with_points(stored))


def with_points(stored: dict[str, Any]) -> dict[str, Any]:
    """Turn the fovea and the disc, which JSON gives back as lists, into tuples again."""
    return stored | {name: stored[name] and tuple(stored[name]) for name in ("fovea", "disc")}


def take_survey(picture: np.ndarray, field: Field) -> Survey:
    """Find the fovea and the disc in a working picture, and judge its quality.

    If the two lie as they could in no eye, both are dropped.
    """
    inside = field.working_mask()
    found = find_landmarks(picture, inside, thorough=True)
    fovea_spot, disc_spot = (
        one if one and one.confidence > _TRUSTED else None for one in (found.fovea, found.disc)
    )
    if disc_spot:
        check = check_disc(picture, inside, disc_spot)
        if not check.is_disc:
            disc_spot = None
        elif fovea_spot and check.temporal * (fovea_spot.col - disc_spot.col) < 0:
            fovea_spot = None  # it lies on the nasal side
    fovea, disc = ((one.row, one.col) if one else None for one in (fovea_spot, disc_spot))
    if fovea and disc_spot:
        disc = _whole_disc(disc_spot, fovea, inside)
        if disc and not _anatomical(fovea, disc, max(inside.shape)):
            fovea = disc = None
    fovea, disc = (point and field.point_in_photo(point) for point in (fovea, disc))
    return Survey(fovea, disc, ungradable_reason(picture, inside))


def second_look(photo: np.ndarray, field: Field) -> tuple[float, float] | None:
    """The (row, col) of a disc that the survey did not trust, if it lies on a bright patch.

    That is enough to outline it, but not to take a side or a scale from it.
    """
    picture, inside = field.to_working(photo), field.working_mask()
    spot = find_landmarks(picture, inside, thorough=True).disc
    if spot is None or not check_disc(picture, inside, spot).is_disc:
        return None
    disc = field.point_in_photo((spot.row, spot.col))
    nearest_px = min(math.dist(disc, patch) for patch in _bright_patches(photo, field))
    return disc if nearest_px < spot.radius_px * field.px_per_working_px else None


def _bright_patches(photo: np.ndarray, field: Field) -> list[tuple[float, float]]:
    """The two disc-sized places that stand out most from their surroundings."""
    shape = tuple(side // 8 for side in field.working_shape)
    green = resize(photo[field.box], shape)[..., 1].astype(np.float32)
    inside = (resize(field.working_mask() * np.uint8(255), shape) == 255).astype(np.float32)
    near, far = (
        cv2.GaussianBlur(green * inside, (0, 0), px) / (cv2.GaussianBlur(inside, (0, 0), px) + 1e-3)
        for px in (4, 16)
    )
    brightness, found = (near - far) * cv2.erode(inside, np.ones((11, 11), np.uint8)), []
    for _ in range(2):
        col, row = cv2.minMaxLoc(brightness)[3]
        found.append(field.point_in_photo((8 * row + 3.5, 8 * col + 3.5)))
        cv2.circle(brightness, (col, row), 18, 0, -1)
    return found


def _anatomical(fovea: tuple[float, float], disc: tuple[float, float], width_px: int) -> bool:
    """Whether a fovea and a disc lie at a slope and a distance that an eye could have."""
    slope_deg = math.degrees(math.atan2(abs(disc[0] - fovea[0]), abs(disc[1] - fovea[1])))
    return (
        slope_deg < _STEEPEST_DEG
        and _DISTANCE_IN_FIELDS[0] < math.dist(fovea, disc) / width_px < _DISTANCE_IN_FIELDS[1]
    )


def _whole_disc(
    seen: Spot, fovea: tuple[float, float], inside: np.ndarray
) -> tuple[float, float] | None:
    """The centre of a disc that the field's edge may cut: the one whose visible part is `seen`.

    The visible part's own centre lies too near the fovea, which would inflate every area.
    """
    unit = np.mgrid[-1:1:41j, -1:1:41j].reshape(2, -1).T
    unit = unit[np.hypot(*unit.T) <= 1]
    centre = target = np.array([seen.row, seen.col])
    for _ in range(30):
        points = centre + unit * DISC_RADIUS * math.dist(centre, fovea)
        at = np.rint(points).astype(int)
        visible = ((at >= 0) & (at < inside.shape)).all(axis=1)
        visible[visible] = inside[tuple(at[visible].T)]
        if visible.mean() < _LEAST_DISC_IN_VIEW:
            return None
        centre = centre + target - points[visible].mean(axis=0)
    return float(centre[0]), float(centre[1])
