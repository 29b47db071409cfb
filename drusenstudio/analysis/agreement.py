"""Compares two graders' approved gradings across a study."""

from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np

from drusenstudio.errors import StudyError
from drusenstudio.grading import agreement
from drusenstudio.grading.result import Answer, Result
from drusenstudio.grading.splitting import numbered
from drusenstudio.labels import DRUSEN
from drusenstudio.learning.scores import Overlap
from drusenstudio.parallel import Progress, ahead
from drusenstudio.study import Photo, Study


@dataclass(frozen=True)
class Pair:
    """Two gradings of one photograph, where both could grade. `regions` counts lesions, not pixels."""

    photo: Photo
    pixels: Overlap
    regions: Overlap
    areas_mm2: tuple[float, float] | None
    stages: tuple[int, int] | None


@dataclass(frozen=True)
class Agreement:
    pairs: list[Pair]
    lesion: str = DRUSEN

    @property
    def areas_mm2(self) -> np.ndarray:
        return np.array([pair.areas_mm2 for pair in self.pairs if pair.areas_mm2]).reshape(-1, 2)

    @property
    def limits(self) -> agreement.Limits | None:
        return agreement.limits_of_agreement(self.areas_mm2)

    def figures(self) -> dict[str, tuple[float | None, int]]:
        """Each with the number of photographs behind it."""
        pairs, areas = self.pairs, self.areas_mm2
        stages = np.array([pair.stages for pair in pairs if pair.stages])
        region = "druse" if self.lesion == DRUSEN else "region"
        figures = {
            "Dice": (sum((pair.pixels for pair in pairs), Overlap()).dice, len(pairs)),
            f"F1 by {region}": (sum((pair.regions for pair in pairs), Overlap()).dice, len(pairs)),
            "Area ICC(2,1)": (agreement.icc(areas), len(areas)),
        }
        if self.lesion == DRUSEN:
            figures["Weighted kappa on stage"] = agreement.weighted_kappa(stages), len(stages)
        return figures


def _numbered(answer: Answer) -> np.ndarray:
    """Each druse as it is counted, or each connected patch of another lesion, with its own number."""
    if answer.lesion == DRUSEN:
        return numbered(answer.pieces.drusen, answer.mask.shape)
    return cv2.connectedComponents(answer.mask.view(np.uint8))[1]


def _pair(study: Study, graders: tuple[str, str], lesion: str, photo: Photo) -> Pair | None:
    answers = [study.answer(photo, grader=grader, lesion=lesion) for grader in graders]
    if any(answer.problem for answer in answers):
        return None
    unseen = answers[0].ungradable | answers[1].ungradable
    first, second = (answer.mask & ~unseen for answer in answers)
    results = [Result.of(answer) for answer in answers]
    # One grid and one seen part for both, so that the areas differ by outlining alone.
    grid = min((answer.geometry for answer in answers), key=lambda geometry: bool(geometry.missing))
    areas = []
    for answer, result, mask in zip(answers, results, (first, second), strict=True):
        if answer.geometry != grid or not np.array_equal(answer.ungradable, unseen):
            result = Result.of(replace(answer, mask=mask, ungradable=unseen, geometry=grid))
        areas.append(result.grid.total.area_mm2 if result.grid else None)
    (a, b), (x, y) = areas, (result.stage for result in results)
    return Pair(
        photo,
        Overlap.of(first, second),
        Overlap(*agreement.matched_drusen(*(_numbered(answer) * ~unseen for answer in answers))),
        None if a is None or b is None else (a, b),
        (x.low, y.low) if x and y and (x.low, y.low) == (x.high, y.high) else None,
    )


def _graded_by(study: Study, photo: Photo, grader: str, lesion: str) -> bool:
    approval = study.approval(photo, grader)
    return approval is not None and lesion in approval.lesions


def compare_graders(
    study: Study, names: tuple[str, str], progress: Progress | None = None, lesion: str = DRUSEN
) -> Agreement:
    """Compare over the photographs on which both approved the lesion, and could grade it."""
    graders = study.graders.named(names[0]), study.graders.named(names[1])
    lesion = study.lesions.named(lesion)
    shared = [
        photo
        for photo in study.photos
        if all(_graded_by(study, photo, grader, lesion) for grader in graders)
    ]
    if not shared or graders[0] == graders[1]:
        raise StudyError(
            f"No photograph is approved by both {' and '.join(graders)} for {lesion}. "
            f"The graders are {', '.join(study.graders) or 'none yet'}."
        )
    pairs = ahead(partial(_pair, study, graders, lesion), shared, progress)
    return Agreement([one for one in pairs if one], lesion)
