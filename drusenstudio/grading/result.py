"""One photograph's numbers, with where they came from or why they are withheld."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from drusenstudio.fundus.field import Field
from drusenstudio.grading import staging
from drusenstudio.grading.etdrs import Grid, measure_grid
from drusenstudio.grading.geometry import Geometry
from drusenstudio.grading.observations import Observations
from drusenstudio.labels import DRUSEN

_LEAST_SEEN = 0.02  # a brush rarely reaches all of the field's rim


def status(approved: bool) -> str:
    return "approved" if approved else "unapproved"


def why_ungradable(quality: str, observed: Observations) -> str:
    """Why a photograph gives no numbers and teaches nothing, or "" if it is gradable.

    `quality` is the automatic flag. The grader's word overrides it either way.
    """
    if observed.gradable is None:
        return quality
    return "" if observed.gradable else "flagged by the grader"


@dataclass(frozen=True, eq=False)
class Answer:
    """One lesion's mask and what goes with it. `quality` is the automatic flag of a poor picture."""

    mask: np.ndarray
    ungradable: np.ndarray
    field: Field
    geometry: Geometry
    model: str
    quality: str = ""
    observed: Observations = Observations()
    approved: bool = False
    lesion: str = DRUSEN

    @cached_property
    def seen_px(self) -> float:
        """The part of the field that is not marked cannot grade."""
        return self.field.area_px - self.field.count(self.ungradable)

    @property
    def problem(self) -> str:
        """Why the photograph cannot be graded, or "" if it can."""
        if self.seen_px < _LEAST_SEEN * self.field.area_px:
            return "all of it is marked cannot grade"
        return why_ungradable(self.quality, self.observed)


@dataclass(frozen=True)
class Result:
    """`withheld` says why `grid` is None. An ungradable photograph has no stage either."""

    geometry: Geometry
    observed: Observations
    approved: bool
    model: str
    withheld: str
    gradable: bool
    field_fraction: float | None = None
    grid: Grid | None = None

    @classmethod
    def of(cls, answer: Answer) -> "Result":
        about = answer.geometry, answer.observed, answer.approved, answer.model
        if answer.problem:
            return cls(*about, f"cannot be graded: {answer.problem}", gradable=False)
        missing, grid = answer.geometry.missing, None
        if not missing:
            grid = measure_grid(answer.mask, answer.ungradable, answer.field, answer.geometry)
        fraction = answer.field.count(answer.mask) / answer.seen_px
        return cls(*about, missing, gradable=True, field_fraction=fraction, grid=grid)

    @property
    def status(self) -> str:
        return status(self.approved)

    @property
    def eyes(self) -> list[staging.Eye]:
        if not self.gradable:
            return staging.possible_eyes()
        return staging.possible_eyes(self.grid.total if self.grid else None, self.observed)

    @property
    def stage(self) -> staging.Range | None:
        """None unless something is known that narrows it."""
        stage = staging.beckman_range(self.eyes)
        return stage if self.grid or stage != staging.Range(0, 4) else None

    @property
    def stage_name(self) -> str:
        return self.stage.named(staging.STAGES) if self.stage else ""


@dataclass(frozen=True)
class SubjectScore:
    """The AREDS simplified score at one visit. It is approved only if all behind it is."""

    score: staging.Range | None
    approved: bool
    eyes_known: bool = True

    @classmethod
    def of(cls, results: list[Result]) -> "SubjectScore":
        """From a subject's photographs of one date. Photographs of one eye that differ widen it."""
        sides, used = [], []
        for eye in ("right", "left"):
            own = [one for one in results if one.geometry.eye == eye and one.gradable]
            own = [one for one in own if one.approved] or own
            sides.append([state for one in own for state in one.eyes] or staging.possible_eyes())
            used += own
        if not used:
            return cls(None, approved=False, eyes_known=False)
        return cls(staging.areds_range(*sides), all(one.approved for one in used))

    def __str__(self) -> str:
        if self.score is None:
            return "not applicable" if self.eyes_known else "withheld"
        risk = self.score.named(staging.FIVE_YEAR_RISK_PERCENT)
        return f"{self.score.named()} (five-year risk {risk}%){'' if self.approved else ', unapproved'}"
