"""Works out a photograph's landmarks, side and scale, or says what is missing."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

from drusenstudio.errors import InputError
from drusenstudio.fundus.field import Field
from drusenstudio.fundus.landmarks import DISC_RADIUS
from drusenstudio.fundus.limits import MOST_STRETCH, stretch_in_words, times_stretched
from drusenstudio.fundus.survey import Survey, with_points
from drusenstudio.grading.details import PICTURE, TAG, Details, Point

DISC_TO_FOVEA_UM = 4760.0
UM_PER_DEGREE = 290.0
FIELD_WIDTH_MM = 3.0, 25.0
"""From a tight crop of the macula to a wide-angle camera."""

_ENTERED, _CAMERA, _SPACING = "entered", "camera's scale", "DICOM spacing"
_LANDMARKS, _ANGLE = "disc-to-fovea distance", "field angle"
STATED_SCALES = _ENTERED, _CAMERA, _SPACING
SCALE_METHODS = *STATED_SCALES, _LANDMARKS, _ANGLE
"""The ways to a scale, the most trusted first."""

_NATURAL_SPREAD = 0.78, 1.24  # a disc from 3.7 to 5.9 mm from the fovea
_ANGLES_SPREAD = 1.45  # makers state their angles loosely
_SAME_ASPECT = 1.06
_RIVALS = "rival_eyes", "rival_scales"


@dataclass(frozen=True)
class Geometry:
    """A photograph's landmarks, side and scale, as far as they are known.

    Where a tag contradicts the picture, the `rival_` pair holds the tag's and the picture's.
    With a `pixel_aspect` other than 1, `um_per_px` is the geometric mean of the two directions'.
    `scale_uncertain` means that the scale rests on a disc whose centre is at or past the edge.
    `scale_borrowed` means that it was carried over from another photograph of the eye.
    `camera_doubted` means that it is the camera's, and that the landmarks suggest another.
    """

    fovea: Point | None = None
    disc: Point | None = None
    eye: str = ""
    um_per_px: float | None = None
    scale_method: str = ""
    pixel_aspect: float = 1.0
    scale_uncertain: bool = False
    rival_eyes: tuple[str, str] | None = None
    rival_scales: tuple[float | None, float | None] | None = None
    scale_borrowed: bool = False
    camera_doubted: bool = False

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        pairs: dict[str, Any] = {name: tuple(stored[name]) for name in _RIVALS if stored.get(name)}
        return cls(**with_points(stored) | pairs)

    @property
    def side_question(self) -> str:
        """What to ask if the tag and the picture disagree on the eye and nobody has chosen."""
        if self.eye or not self.rival_eyes:
            return ""
        return "choose the eye: the tag says {}, but the picture shows {}".format(*self.rival_eyes)

    @property
    def scale_question(self) -> str:
        """What to ask if the tag and the picture disagree on the scale and nobody has chosen."""
        if not self.rival_scales:
            return ""
        tagged, shown = self.rival_scales
        if tagged and shown and times_stretched(tagged / shown) > 1.2:
            return (
                f"choose the scale: the tag says {tagged:.1f} µm/px, "
                f"but the picture shows {shown:.1f}"
            )
        return "choose the scale: the tag and the picture disagree on whether pixels are square"

    @property
    def scale_caveat(self) -> str:
        """What makes the scale less sure than usual, or "" if nothing does."""
        if self.scale_uncertain:
            return "the scale is uncertain, as the disc's centre is at or past the edge"
        if self.camera_doubted:
            return "the camera's scale does not fit the disc and fovea, so check both"
        if self.um_per_px and times_stretched(self.pixel_aspect) > _SAME_ASPECT:
            return "the scale is a mean, as the picture's pixels are not square"
        return ""

    @property
    def missing(self) -> str:
        """What the grader must supply before the grid can be laid, or "" if nothing."""
        if questions := "; ".join(filter(None, (self.scale_question, self.side_question))):
            return questions
        if times_stretched(self.pixel_aspect) > MOST_STRETCH:
            return f"use the camera's own file: {stretch_in_words(self.pixel_aspect)}"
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
    """The scale by each method but the camera's, or None where a method gives none."""
    angle, root = details.field_angle_deg, _aspect(details) ** 0.5
    width_px = max(field.box_shape[0] * root, field.box_shape[1] / root)
    return {
        _ENTERED: details.um_per_px,
        _SPACING: details.dicom_um_per_px,
        _LANDMARKS: DISC_TO_FOVEA_UM / distance_px if distance_px else None,
        _ANGLE: None if angle is None else angle * UM_PER_DEGREE / width_px,
    }


def revised(name: object, details: Details, changes: dict[str, Any], field: Field) -> Details:
    """The details with some changes. One that cannot be right raises InputError with `name`."""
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
    for scale in (scales[_ENTERED], scales[_ANGLE]):
        if scale is not None and not _plausible(scale, field):
            raise InputError(
                f"that scale would make the field {scale * max(field.box_shape) / 1000:.1f} mm wide, "
                "where {:g} to {:g} mm is plausible".format(*FIELD_WIDTH_MM)
            )


def _fits_landmarks(scale: float, by_landmarks: float) -> bool:
    return _NATURAL_SPREAD[0] < scale / by_landmarks < _NATURAL_SPREAD[1]


def _aspect(details: Details) -> float:
    """How many times too wide the picture is. Its aperture is believed unless the user says not."""
    seen, tagged = details.pixel_aspect, details.dicom_pixel_aspect
    if details.scale_from == PICTURE:
        return seen or 1.0
    return (tagged or seen if details.scale_from == TAG else seen or tagged) or 1.0


def _tag_contradicts_picture(details: Details, scales: dict[str, float | None]) -> bool:
    seen, tagged, spacing = details.pixel_aspect, details.dicom_pixel_aspect, scales[_SPACING]
    if seen and tagged and times_stretched(seen / tagged) > _SAME_ASPECT:
        return True
    if spacing and (by_landmarks := scales[_LANDMARKS]):
        return not _fits_landmarks(spacing, by_landmarks)
    angle = scales[_ANGLE]
    return bool(spacing and angle and times_stretched(spacing / angle) > _ANGLES_SPREAD)


def _with_scale(
    geometry: Geometry, details: Details, field: Field, camera: float | None
) -> Geometry:
    """Add the most trusted scale, or what stands in the way of one."""
    aspect, distance_px = _aspect(details), None
    if geometry.fovea and geometry.disc:
        down, across = (a - b for a, b in zip(geometry.fovea, geometry.disc, strict=True))
        distance_px = math.hypot(down * aspect**0.5, across / aspect**0.5)
    scales = {
        method: scale if scale and _plausible(scale, field) else None
        for method, scale in _scales(details, field, distance_px).items()
    }
    if scales[_ENTERED]:
        return replace(geometry, um_per_px=scales[_ENTERED], scale_method=_ENTERED)
    if camera and _plausible(camera, field) and times_stretched(aspect) <= MOST_STRETCH:
        seen = scales[_LANDMARKS]
        return replace(
            geometry,
            um_per_px=camera,
            scale_method=_CAMERA,
            pixel_aspect=aspect,
            camera_doubted=bool(seen and not _fits_landmarks(camera, seen)),
        )
    if not details.scale_from and _tag_contradicts_picture(details, scales):
        rivals = scales[_SPACING], scales[_LANDMARKS] or scales[_ANGLE]
        return replace(geometry, rival_scales=rivals)
    if times_stretched(aspect) > MOST_STRETCH:
        return replace(geometry, pixel_aspect=aspect)
    if details.scale_from == PICTURE:
        del scales[_SPACING]
    method, scale = next(((method, x) for method, x in scales.items() if x), ("", None))
    guessed = method == _LANDMARKS and is_at_the_edge(geometry, field)
    return replace(
        geometry, um_per_px=scale, scale_method=method, pixel_aspect=aspect, scale_uncertain=guessed
    )


def is_at_the_edge(geometry: Geometry, field: Field) -> bool:
    """Whether the disc's centre lies outside the field, or so near its edge that it is a guess."""
    if not (geometry.disc and geometry.fovea):
        return False
    radius_px = DISC_RADIUS * math.dist(geometry.disc, geometry.fovea)
    return field.depth_px(geometry.disc) < radius_px / 4


def _side_shown(fovea: Point | None, disc: Point | None) -> str:
    if not (fovea and disc and abs(disc[1] - fovea[1]) > abs(disc[0] - fovea[0])):
        return ""
    return "right" if disc[1] > fovea[1] else "left"


def resolve_geometry(
    survey: Survey, details: Details, field: Field, camera_um_per_px: float | None = None
) -> Geometry:
    """One photograph's geometry, from what was entered, tagged and found.

    What the user entered comes first. A tag that contradicts the picture settles nothing.
    """
    fovea, disc = details.fovea or survey.fovea, details.disc or survey.disc
    tagged, shown = details.dicom_eye, _side_shown(fovea, disc)
    if not details.eye and tagged and shown and tagged != shown:
        geometry = Geometry(fovea, disc, rival_eyes=(tagged, shown))
    else:
        geometry = Geometry(fovea, disc, details.eye or tagged or shown)
    return _with_scale(geometry, details, field, camera_um_per_px)
