"""Sets two graders' approvals of one photograph side by side."""

from dataclasses import dataclass, replace
from enum import StrEnum

import cv2
import numpy as np

from drusenstudio.grading.agreement import matched_drusen
from drusenstudio.grading.questions import SIZES, Value
from drusenstudio.grading.result import Answer, Result
from drusenstudio.grading.splitting import numbered
from drusenstudio.labels import DRUSEN
from drusenstudio.learning.scores import Overlap
from drusenstudio.study import Photo, PhotoReadings, Study


class Assistance(StrEnum):
    """What two readings had in common besides the photograph, which can make them agree."""

    UNASSISTED = "unassisted"  # neither grader saw the model
    ONE = "one assisted"
    ASSISTED = "assisted"  # both did
    UNKNOWN = "unknown"  # a mask was imported
    SETTLEMENT = "settlement"  # one of the two is no reading, but was made from readings


@dataclass(frozen=True)
class Pair:
    """Two gradings of one photograph. Each tuple holds the first grader's value and the second's.

    Unless both could grade it, only `gradable` is filled in. `regions` counts lesions, not pixels.
    `stages` is None unless both are known exactly, and `answers` are by the questions' names.
    """

    photo: Photo
    assistance: Assistance
    gradable: tuple[bool, bool]
    pixels: Overlap = Overlap()
    regions: Overlap = Overlap()
    areas_mm2: tuple[float, float] | None = None
    stages: tuple[int, int] | None = None
    answers: tuple[dict[str, Value], ...] = ()

    @property
    def identical(self) -> bool:
        """Whether the two masks are the same, pixel for pixel."""
        return self.pixels.both == self.pixels.found == self.pixels.true


def compare_pair(
    study: Study, graders: tuple[str, str], lesion: str, readings: PhotoReadings
) -> Pair:
    """Compare two graders' approved masks of a lesion, on the part that both could grade."""
    photo, assistance = readings.photo, _assistance(readings, graders)
    answers = [study.answer(photo, grader=grader, lesion=lesion) for grader in graders]
    gradable = not answers[0].problem, not answers[1].problem
    if not all(gradable):
        return Pair(photo, assistance, gradable)
    unseen = answers[0].ungradable | answers[1].ungradable
    results = [Result.of(answer) for answer in answers]
    return Pair(
        photo,
        assistance,
        gradable,
        Overlap.of(*(answer.mask & ~unseen for answer in answers)),
        Overlap(*matched_drusen(*(_numbered(answer) * ~unseen for answer in answers))),
        _areas_mm2(answers, results, unseen),
        _exact_stages(*results),
        tuple(map(_answers, results)),
    )


def _assistance(readings: PhotoReadings, graders: tuple[str, str]) -> Assistance:
    if readings.settler in graders:
        return Assistance.SETTLEMENT
    assisted = [readings.approved[grader].assisted for grader in graders]
    if None in assisted:
        return Assistance.UNKNOWN
    return (Assistance.UNASSISTED, Assistance.ONE, Assistance.ASSISTED)[assisted.count(True)]


def _numbered(answer: Answer) -> np.ndarray:
    """Each druse as it is counted, or each connected patch of another lesion, with its own number."""
    if answer.lesion == DRUSEN:
        return numbered(answer.pieces.drusen, answer.mask.shape)
    return cv2.connectedComponents(answer.mask.view(np.uint8))[1]


def _areas_mm2(
    answers: list[Answer], results: list[Result], unseen: np.ndarray
) -> tuple[float, float] | None:
    """The two areas on one grid and one seen part, so that they differ by outlining alone."""
    grid = min((answer.geometry for answer in answers), key=lambda geometry: bool(geometry.missing))
    areas = []
    for answer, result in zip(answers, results, strict=True):
        if answer.geometry != grid or not np.array_equal(answer.ungradable, unseen):
            mask = answer.mask & ~unseen
            result = Result.of(replace(answer, mask=mask, ungradable=unseen, geometry=grid))
        areas.append(result.grid.total.area_mm2 if result.grid else None)
    first, second = areas
    return None if first is None or second is None else (first, second)


def _exact_stages(first: Result, second: Result) -> tuple[int, int] | None:
    ours, theirs = first.stage, second.stage
    if ours and theirs and ours.low == ours.high and theirs.low == theirs.high:
        return ours.low, theirs.low
    return None


def _answers(result: Result) -> dict[str, Value]:
    """A grader's answers. The largest druse is the measured one, unless they overrode it."""
    answers = result.observed.answers()
    if result.lesion == DRUSEN and result.grid:
        answers["drusen_size"] = SIZES[min(eye.size for eye in result.eyes)]
    return answers
