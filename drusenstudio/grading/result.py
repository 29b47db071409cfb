"""One photograph's numbers, with where they came from or why they are withheld."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from drusenstudio.fundus.field import Field
from drusenstudio.grading import staging
from drusenstudio.grading.etdrs import Grid, measure_grid
from drusenstudio.grading.geometry import Geometry
from drusenstudio.grading.observations import Observations
from drusenstudio.grading.splitting import WHOLE, Pieces, Split, split_mask
from drusenstudio.labels import DRUSEN

NOT_GRADED = "not graded"
_LEAST_SEEN = 0.02  # a brush rarely reaches all of the field's rim


def status(approved: bool) -> str:
    """The word for a result's status in tables."""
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
    split: Split = Split()

    @cached_property
    def pieces(self) -> Pieces:
        """The lesions that are counted. Only drusen are split."""
        split = self.split if self.lesion == DRUSEN else WHOLE
        return split_mask(self.mask, split, self.field.px_per_working_px)

    @cached_property
    def seen_px(self) -> float:
        """The part of the field that is not marked cannot grade."""
        return self.field.area_px - self.field.count(self.ungradable)

    @property
    def at_fovea(self) -> bool | None:
        """Whether the mask covers the fovea's centre, or None if that point was not seen."""
        if (fovea := self.geometry.fovea) is None or not self.field.contains(fovea):
            return None
        row, col = np.clip(np.rint(fovea).astype(int), 0, np.array(self.mask.shape) - 1)
        return None if self.ungradable[row, col] else bool(self.mask[row, col])

    @property
    def problem(self) -> str:
        """Why the photograph cannot be graded, or "" if it can."""
        if self.seen_px < _LEAST_SEEN * self.field.area_px:
            return "all of it is marked cannot grade"
        return why_ungradable(self.quality, self.observed)


@dataclass(frozen=True)
class Result:
    """One lesion's measurements in one photograph.

    `withheld` says why `grid` is None. Only the drusen of a gradable photograph have a stage.
    `at_fovea` is whether the lesion covers the fovea's centre, or None if that was not seen.
    """

    geometry: Geometry
    observed: Observations
    approved: bool
    model: str
    withheld: str
    gradable: bool
    field_fraction: float | None = None
    grid: Grid | None = None
    lesion: str = DRUSEN
    at_fovea: bool | None = None

    @classmethod
    def of(cls, answer: Answer) -> "Result":
        """Measure an answer."""
        about = answer.geometry, answer.observed, answer.approved, answer.model
        if answer.problem:
            why = f"cannot be graded: {answer.problem}"
            return cls(*about, why, gradable=False, lesion=answer.lesion)
        missing, grid = answer.geometry.missing, None
        if not missing:
            sized = answer.lesion == DRUSEN
            drusen = answer.pieces.drusen if sized else None
            grid = measure_grid(
                answer.mask, answer.ungradable, answer.field, answer.geometry, sized, drusen
            )
        return cls(
            *about,
            missing,
            gradable=True,
            field_fraction=answer.field.count(answer.mask) / answer.seen_px,
            grid=grid,
            lesion=answer.lesion,
            at_fovea=answer.at_fovea,
        )

    @classmethod
    def not_graded(cls, answer: Answer) -> "Result":
        """A result with no numbers, for a lesion that the grader has not graded."""
        about = answer.geometry, answer.observed, answer.approved, "none"
        return cls(*about, f"{answer.lesion} {NOT_GRADED}", gradable=False, lesion=answer.lesion)

    @property
    def status(self) -> str:
        return status(self.approved)

    @property
    def eyes(self) -> list[staging.Eye]:
        """Every state of the eye that fits the measurements and the observations."""
        if not self.gradable:
            return staging.possible_eyes()
        sizes = self.grid.total if self.grid and self.lesion == DRUSEN else None
        return staging.possible_eyes(sizes, self.observed)

    @property
    def stage(self) -> staging.Range | None:
        """The Beckman stage. None until the drusen are approved, or if nothing narrows it.

        The starter model gives too many healthy eyes a large druse for a prediction to be staged.
        """
        if self.lesion != DRUSEN or not self.approved:
            return None
        stage = staging.beckman_range(self.eyes)
        return stage if self.grid or stage != staging.Range(0, 4) else None

    @property
    def stage_name(self) -> str:
        """The stage as tables give it, such as "early AMD to late AMD", or "" for none."""
        return self.stage.named(staging.STAGES) if self.stage else ""


@dataclass(frozen=True)
class SubjectScore:
    """The AREDS simplified scores at one visit. Only approved gradings count.

    `score` is Report 18's. `risk_percent` is the least and greatest five-year rate on the 2024
    scale, and None unless both eyes are known to have no late AMD. `both_eyes` is whether each has
    an approved, gradable photograph.
    """

    score: staging.Range | None
    eyes_known: bool = True
    score_2024: staging.Range | None = None
    risk_percent: tuple[float, float] | None = None
    both_eyes: bool = False

    @classmethod
    def of(cls, results: list[Result]) -> "SubjectScore":
        """Score a subject's results at one visit. Photographs of one eye that differ widen it."""
        sides, used = [], []
        for eye in ("right", "left"):
            own = [x for x in results if x.geometry.eye == eye and x.gradable and x.approved]
            sides.append([state for one in own for state in one.eyes] or staging.possible_eyes())
            used += own
        if not used:
            return cls(None, eyes_known=False)
        return cls(
            staging.areds_range(*sides),
            score_2024=staging.areds_2024_range(*sides),
            risk_percent=staging.five_year_risk(*sides),
            both_eyes=len({one.geometry.eye for one in used}) == 2,
        )
