"""What people, or a file's tags, say about a photograph."""

import math
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

from drusenstudio.errors import InputError
from drusenstudio.fundus.survey import with_points

Point = tuple[float, float]
"""(row, col) in the photograph, with the first pixel's centre at (0, 0)."""

TEXTS = ("subject", "eye", "date", "visit")
TAG, PICTURE = "tag", "picture"
_POINTS = ("fovea", "disc")
_EYES = {
    "": "",
    **dict.fromkeys(("right", "r", "od", "re"), "right"),
    **dict.fromkeys(("left", "l", "os", "le"), "left"),
}


@dataclass(frozen=True)
class Details:
    """What is said of a photograph, for all graders. What is left empty is found, if it can be.

    `visit` is a label or a number, which may stand in for a date.
    The `dicom_` values are a file's tags, which are checked against the picture. `scale_from` is
    the user's choice, "tag" or "picture", where the two disagree on the scale. An aspect is how
    many times too wide the picture is, and `pixel_aspect` is the one that its aperture shows.
    """

    subject: str = ""
    eye: str = ""
    date: str = ""
    fovea: Point | None = None
    disc: Point | None = None
    um_per_px: float | None = None
    dicom_um_per_px: float | None = None
    field_angle_deg: float | None = None
    dicom_eye: str = ""
    dicom_pixel_aspect: float | None = None
    pixel_aspect: float | None = None
    scale_from: str = ""
    visit: str = ""

    @classmethod
    def checked(cls, **given: Any) -> Self:
        """Details in their standard spellings. Raises InputError for one that cannot be right."""
        values = vars(cls(**given)).copy()
        subject, eye, day, visit = (
            "" if values[name] is None else str(values[name]).strip() for name in TEXTS
        )
        texts: dict[str, Any] = {
            "subject": subject,
            "eye": _eye(eye),
            "date": iso_date(day),
            "visit": visit,
            "dicom_eye": _eye(values["dicom_eye"]),
            "scale_from": source(values["scale_from"]),
        }
        for name in values.keys() - texts:
            if values[name] is not None:
                values[name] = _numbers(name, values[name])
                if name.endswith("aspect") and values[name] <= 0:
                    raise InputError(f"{name} must be above 0")
        return cls(**values | texts)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(**with_points(stored))


def _eye(text: str) -> str:
    if text.lower() not in _EYES:
        raise InputError(f"the eye must be right or left, not {text!r}")
    return _EYES[text.lower()]


def source(given: str | None) -> str:
    """The user's choice between a tag and the picture, or "" for none. Raises InputError."""
    if (text := str(given or "").strip().lower()) not in ("", TAG, PICTURE):
        raise InputError(f"choose {TAG} or {PICTURE}, not {given!r}")
    return text


def _numbers(name: str, given: Any) -> Point | float:
    is_point = name in _POINTS
    with suppress(TypeError, ValueError):
        numbers = tuple(map(float, given if is_point else [given]))
        if len(numbers) == 1 + is_point and math.isfinite(sum(numbers)):
            return (numbers[0], numbers[1]) if is_point else numbers[0]
    raise InputError(f"{name} must be a finite {'(row, col)' if is_point else 'number'}")


def iso_date(text: str) -> str:
    """A date as year-month-day. Raises InputError unless the text can mean only one day."""
    days = set()
    with suppress(ValueError):
        return text and datetime.fromisoformat(text.replace("/", "-")).date().isoformat()
    for form in ("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y"):
        with suppress(ValueError):
            days.add(datetime.strptime(text, form).date().isoformat())
    if len(days) != 1:
        raise InputError(
            f"the date {text!r} is unclear. Write it as year-month-day, such as 2024-02-01."
        )
    return days.pop()
