"""Compares two graders' approved gradings, and lets a third settle their differences."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from drusenstudio.errors import StudyError
from drusenstudio.grading import agreement
from drusenstudio.grading.result import Answer, Result
from drusenstudio.learning.scores import Overlap
from drusenstudio.parallel import Progress, counted
from drusenstudio.study.gradings import SETTLED
from drusenstudio.study.photos import Photo
from drusenstudio.study.study import Study

SETTLEMENTS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "first": lambda a, _: a,
    "second": lambda _, b: b,
    "both": np.logical_and,
    "either": np.logical_or,
}


@dataclass(frozen=True)
class Pair:
    """Two gradings of one photograph, where both could grade. `drusen` counts drusen, not pixels."""

    photo: Photo
    pixels: Overlap
    drusen: Overlap
    areas_mm2: tuple[float, float] | None
    stages: tuple[int, int] | None


@dataclass(frozen=True)
class Agreement:
    pairs: list[Pair]

    @property
    def areas_mm2(self) -> np.ndarray:
        return np.array([pair.areas_mm2 for pair in self.pairs if pair.areas_mm2]).reshape(-1, 2)

    @property
    def limits(self) -> agreement.Limits | None:
        return agreement.limits_of_agreement(self.areas_mm2)

    def figures(self) -> dict[str, str]:
        """Each with the number of photographs behind it."""
        stages, areas, limits = (
            np.array([pair.stages for pair in self.pairs if pair.stages]),
            self.areas_mm2,
            self.limits,
        )
        values = {
            "Dice": (sum((pair.pixels for pair in self.pairs), Overlap()).dice, len(self.pairs)),
            "F1 by druse": (
                sum((pair.drusen for pair in self.pairs), Overlap()).dice,
                len(self.pairs),
            ),
            "Area ICC(2,1)": (agreement.icc(areas), len(areas)),
            "Weighted kappa on stage": (agreement.weighted_kappa(stages), len(stages)),
        }
        texts = {
            name: f"{'undefined' if x is None else f'{x:.3f}'} (n={n})"
            for name, (x, n) in values.items()
        }
        return texts | {
            "Area difference, mm²": f"{limits.bias:.2f} ({limits.low:.2f} to {limits.high:.2f})"
            if limits
            else "undefined"
        }


def approved_answers(study: Study, photo: Photo, graders: tuple[str, str]) -> list[Answer]:
    if study.blinded:
        raise StudyError(f"{study.grader} is blinded, so other graders' work is hidden")
    answers = []
    for grader in graders:
        with study.working_as(grader):
            if study.approval(photo) is None:
                raise StudyError(f"{photo.name}: {grader} has not approved it")
            answers.append(study.answer(photo))
    return answers


def _pair(photo: Photo, answers: list[Answer]) -> Pair:
    unseen = answers[0].ungradable | answers[1].ungradable
    first, second = (answer.mask & ~unseen for answer in answers)
    # One grid for both, so that the areas differ by outlining alone.
    grid = min((answer.geometry for answer in answers), key=lambda geometry: bool(geometry.missing))
    totals = [
        Result.of(replace(answers[0], mask=mask, ungradable=unseen, geometry=grid)).grid
        for mask in (first, second)
    ]
    a, b = (total and total.total.area_mm2 for total in totals)
    x, y = (Result.of(answer).stage for answer in answers)
    return Pair(
        photo,
        Overlap.of(first, second),
        Overlap(*agreement.matched_drusen(first, second)),
        (a, b) if isinstance(a, float) and isinstance(b, float) else None,
        (x.low, y.low) if x and y and (x.low, y.low) == (x.high, y.high) else None,
    )


def compare_graders(
    study: Study, graders: tuple[str, str], progress: Progress | None = None
) -> Agreement:
    """Over the photographs that both approved and could grade."""
    approved = []
    for grader in graders:
        with study.working_as(grader):
            approved.append([row.photo for row in study.listing() if row.status == "approved"])
    shared = sorted(set(approved[0]) & set(approved[1]), key=lambda photo: photo.id)
    if not shared or graders[0] == graders[1]:
        raise StudyError(
            f"{study.folder}: no photograph is approved by two graders named {' and '.join(graders)}"
        )
    found = (
        (photo, approved_answers(study, photo, graders)) for photo in counted(shared, progress)
    )
    return Agreement(
        [
            _pair(photo, answers)
            for photo, answers in found
            if not any(one.problem for one in answers)
        ]
    )


def settle(study: Study, photo: Photo, graders: tuple[str, str], keep: str) -> None:
    """Approve, as the present grader, the drusen of the "first", "second", "both" or "either".

    The observations are the kept grader's, or else those on which the two agree.
    """
    if study.grader in graders:
        raise StudyError(
            "settle under a third name, so that both original gradings stay as they are"
        )
    first, second = approved_answers(study, photo, graders)
    ungradable = SETTLEMENTS["either" if keep == "both" else keep](
        first.ungradable, second.ungradable
    )
    study.import_mask(photo, SETTLEMENTS[keep](first.mask, second.mask), ungradable, SETTLED)
    mine, yours = (
        vars(one.observed)
        for one in {"first": (first, first), "second": (second, second)}.get(keep, (first, second))
    )
    study.observe(photo, **{name: value for name, value in mine.items() if value == yours[name]})
