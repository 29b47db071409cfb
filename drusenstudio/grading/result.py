"""One photograph's numbers, with where they came from or why they are withheld."""

from dataclasses import dataclass

import numpy as np

from drusenstudio.fundus.field import Field
from drusenstudio.grading import staging
from drusenstudio.grading.details import Observations
from drusenstudio.grading.etdrs import Grid, measure_grid
from drusenstudio.grading.geometry import Geometry


@dataclass(frozen=True, eq=False)
class Answer:
    """A mask and what goes with it. `quality` is the automatic reason why it cannot be graded."""

    mask: np.ndarray
    ungradable: np.ndarray
    field: Field
    geometry: Geometry
    model: str
    quality: str = ""
    observed: Observations = Observations()
    approved: bool = False

    @property
    def problem(self) -> str:
        """Why the photograph cannot be graded. The grader's word overrides the automatic flag."""
        if self.observed.gradable is None:
            return self.quality
        return "" if self.observed.gradable else "flagged by the grader"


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
        seen_px = answer.field.area_px - int(
            np.count_nonzero(answer.field.blanked(answer.ungradable.view(np.uint8)))
        )
        if problem := answer.problem or "all of it is marked cannot grade" * (
            seen_px < 0.02 * answer.field.area_px
        ):
            return cls(*about, f"cannot be graded: {problem}", False)
        missing, fraction = answer.geometry.missing, float(np.count_nonzero(answer.mask) / seen_px)
        if missing:
            return cls(*about, missing, True, fraction)
        return cls(
            *about,
            "",
            True,
            fraction,
            measure_grid(answer.mask, answer.ungradable, answer.field, answer.geometry),
        )

    @property
    def status(self) -> str:
        return "approved" if self.approved else "unapproved"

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

    @classmethod
    def of(cls, results: list[Result]) -> "SubjectScore":
        """From a subject's photographs of one date. Photographs of one eye that differ widen it."""
        sides, used = [], []
        for eye in ("right", "left"):
            own = [one for one in results if one.geometry.eye == eye and one.gradable]
            own = [one for one in own if one.approved] or own
            sides.append([state for one in own for state in one.eyes] or staging.possible_eyes())
            used += own
        return cls(staging.areds_range(*sides) if used else None, all(one.approved for one in used))

    def __str__(self) -> str:
        if self.score is None:
            return "not applicable"
        risk = self.score.named(staging.FIVE_YEAR_RISK_PERCENT)
        return f"{self.score.named()} (five-year risk {risk}%){'' if self.approved else ', unapproved'}"
