"""What people, or a file's tags, say about a photograph."""

import math
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

from drusenstudio.errors import InputError

Point = tuple[float, float]
"""(row, col) in the photograph, with the first pixel's centre at (0, 0)."""

SIZES = ("none", "small", "medium", "large")
_EYES = {
    "": "",
    **dict.fromkeys(("right", "r", "od", "re"), "right"),
    **dict.fromkeys(("left", "l", "os", "le"), "left"),
}


@dataclass(frozen=True)
class Details:
    """Shared by all graders. Whatever is left empty is found automatically, if it can be."""

    subject: str = ""
    eye: str = ""
    date: str = ""
    fovea: Point | None = None
    disc: Point | None = None
    um_per_px: float | None = None
    dicom_um_per_px: float | None = None
    field_angle_deg: float | None = None

    @classmethod
    def checked(cls, **given: Any) -> Self:
        """Raises InputError for a value that cannot be right."""
        values = vars(cls(**given)).copy()
        values["subject"] = str(values["subject"]).strip()
        if (eye := _EYES.get(values["eye"].strip().lower())) is None:
            raise InputError(f"the eye must be right or left, not {values['eye']!r}")
        values["eye"], values["date"] = eye, _iso_date(str(values["date"]))
        for name in ("fovea", "disc"):
            if values[name] is not None:
                row, col = values[name] = tuple(map(float, values[name]))
                if not math.isfinite(row + col):
                    raise InputError(f"the {name} must be a finite (row, col)")
        return cls(**values)


def _iso_date(text: str) -> str:
    """Any usual form is read, as long as it can mean only one day."""
    text, days = text.strip(), set()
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


@dataclass(frozen=True)
class Observations:
    """One grader's answers that a drusen mask cannot give. None is unknown, or automatic."""

    pigment: bool | None = None
    late_amd: bool | None = None
    reticular: bool | None = None
    drusen_size: str | None = None
    gradable: bool | None = None

    def __post_init__(self) -> None:
        answers = self.pigment, self.late_amd, self.reticular, self.gradable
        if self.drusen_size not in (None, *SIZES) or not all(
            x is None or isinstance(x, bool) for x in answers
        ):
            raise InputError(
                f"an answer is True, False or None, and a size is one of {', '.join(SIZES)}"
            )
