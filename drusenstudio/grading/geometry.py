"""Works out a photograph's landmarks, side and scale, or says what is missing."""

import math
from dataclasses import dataclass
from typing import Any, Self

from drusenstudio.errors import InputError
from drusenstudio.fundus.field import Field
from drusenstudio.fundus.survey import Survey, with_points
from drusenstudio.grading.details import Details, Point

DISC_TO_FOVEA_UM = 4760.0
UM_PER_DEGREE = 290.0
FIELD_WIDTH_MM = 3.0, 25.0
"""From a tight crop of the macula to a wide-angle camera."""


@dataclass(frozen=True)
class Geometry:
    fovea: Point | None = None
    disc: Point | None = None
    eye: str = ""
    um_per_px: float | None = None
    scale_method: str = ""

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(**with_points(stored))

    @property
    def missing(self) -> str:
        """What the grader must supply before the grid can be laid."""
        if self.fovea is None:
            return "place the fovea"
        if self.um_per_px is None:
            return "place the disc, or enter a scale or a field angle"
        return "" if self.eye else "say which eye it is"

    @property
    def nasal(self) -> int:
        """1 if the disc's side is to the right in the picture, and -1 if to the left."""
        if self.disc and self.fovea:
            return 1 if self.disc[1] > self.fovea[1] else -1
        return 1 if self.eye == "right" else -1


def _plausible(um_per_px: float, field: Field) -> bool:
    return FIELD_WIDTH_MM[0] <= um_per_px * max(field.box_shape) / 1000 <= FIELD_WIDTH_MM[1]


def _scales(details: Details, field: Field, distance_px: float | None) -> dict[str, float | None]:
    """Each way to a scale, the most trusted first."""
    angle = details.field_angle_deg
    return {
        "entered": details.um_per_px,
        "DICOM spacing": details.dicom_um_per_px,
        "disc-to-fovea distance": DISC_TO_FOVEA_UM / distance_px if distance_px else None,
        "field angle": None if angle is None else angle * UM_PER_DEGREE / max(field.box_shape),
    }


def revised(name: object, details: Details, changes: dict[str, Any], field: Field) -> Details:
    """Raises InputError, with the photograph's `name`, for a change that cannot be right."""
    try:
        details = Details.checked(**vars(details) | changes)
        _check(details, field)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    return details


def _check(details: Details, field: Field) -> None:
    """Refuse an entered landmark, scale or angle that no fundus photograph could have."""
    for point in filter(None, (details.fovea, details.disc)):
        if any(not -side < x < 2 * side for x, side in zip(point, field.shape, strict=True)):
            raise InputError(f"the landmark {point} lies far outside the photograph")
    scales = _scales(details, field, None)
    for scale in (scales["entered"], scales["field angle"]):
        if scale is not None and not _plausible(scale, field):
            raise InputError(
                f"that scale would make the field {scale * max(field.box_shape) / 1000:.1f} mm wide, "
                "where {:g} to {:g} mm is plausible".format(*FIELD_WIDTH_MM)
            )


def resolve_geometry(survey: Survey, details: Details, field: Field) -> Geometry:
    fovea, disc = details.fovea or survey.fovea, details.disc or survey.disc
    distance_px, eye = None, details.eye
    if fovea and disc:
        distance_px = math.dist(fovea, disc)
        if distance_px and abs(disc[1] - fovea[1]) > abs(disc[0] - fovea[0]):
            eye = eye or ("right" if disc[1] > fovea[1] else "left")
    scales = _scales(details, field, distance_px).items()
    method, scale = next(((m, x) for m, x in scales if x and _plausible(x, field)), ("", None))
    return Geometry(fovea, disc, eye, scale, method)
