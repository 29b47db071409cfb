"""What a clinician makes of a disc: their verdict, and the signs that they saw."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, Self

from drusenstudio.errors import InputError
from drusenstudio.fundus.outlines import Outlines

SIGNS = ("notch", "haemorrhage", "nerve_fibre_defect")


class Verdict(StrEnum):
    """A clinician's overall judgement of a disc."""

    NORMAL = "normal"
    SUSPECT = "suspect"
    GLAUCOMA = "glaucoma"
    UNGRADABLE = "ungradable"


@dataclass(frozen=True)
class Reading:
    """One grader's reading. Approval freezes `outlines`, and notes whether the risk was in view."""

    verdict: Verdict | None = None
    notch: bool = False
    haemorrhage: bool = False
    nerve_fibre_defect: bool = False
    approved: bool = False
    assisted: bool | None = None
    outlines: Outlines | None = None

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        """The inverse of `dataclasses.asdict`."""
        outlines = stored["outlines"] and Outlines.from_json(stored["outlines"])
        verdict = stored["verdict"] and Verdict(stored["verdict"])
        return replace(cls(**stored), verdict=verdict, outlines=outlines)

    @property
    def signs(self) -> list[str]:
        """Those of SIGNS that were seen."""
        return [name for name in SIGNS if getattr(self, name)]


def checked_answers(answers: dict[str, Any]) -> dict[str, Any]:
    """A verdict and signs as a Reading holds them. Raises InputError for anything else."""
    checked: dict[str, Any] = {}
    for name, value in answers.items():
        if name not in ("verdict", *SIGNS):
            raise InputError(f"{name} is not part of a reading. Give verdict, {', '.join(SIGNS)}.")
        allowed = (*Verdict, None) if name == "verdict" else (True, False)
        if value not in allowed:
            raise InputError(f"{name} cannot be {value!r}. Use {', '.join(map(str, allowed))}.")
        if name == "verdict":
            checked[name] = None if value is None else Verdict(value)
        else:
            checked[name] = bool(value)
    return checked
