"""When two readings of one photograph differ enough that someone must settle them."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from drusenstudio.errors import InputError
from drusenstudio.grading.questions import LATE_KINDS, Kind, Question, Value
from drusenstudio.grading.staging import Range

_FIELD_MM2 = 130.0  # roughly what a 45° field shows


@dataclass(frozen=True)
class Tolerance:
    """Two areas agree unless they differ by more than `area_mm2` and by `percent` of their mean.

    Areas that agree lie in different places if their Dice overlap is under `dice`, and more than
    `area_mm2` of each is unshared.
    """

    percent: float = 25
    area_mm2: float = 0.05
    dice: float = 0.5

    def __post_init__(self) -> None:
        if not all(math.isfinite(x) and x >= 0 for x in (self.percent, self.area_mm2)):
            raise InputError("a tolerance must be a number from 0 up")
        if not 0 <= self.dice <= 1:
            raise InputError(f"the least Dice overlap is from 0 to 1, not {self.dice:g}")

    def __str__(self) -> str:
        return f"{self.percent:g}% and {self.area_mm2:g} mm², and a Dice of {self.dice:g}"

    def exceeded(self, first: float, second: float, least: float) -> bool:
        """Whether two numbers differ by more than the percentage, and by more than `least`."""
        return abs(first - second) > max(least, self.percent / 100 * abs(first + second) / 2)


class Figures(NamedTuple):
    """What is compared of one reading.

    `extents` has each lesion's area in the grid in mm², and its share of the field.
    """

    gradable: bool
    stage: Range | None
    extents: Mapping[str, tuple[float | None, float | None]]
    answers: Mapping[str, Value]


def differences(
    first: Figures,
    second: Figures,
    questions: Sequence[Question],
    tolerance: Tolerance,
    dice_of: Callable[[str], float],
) -> list[str]:
    """The names of what two readings differ on. What only one of them gives is no difference.

    `dice_of` gives the overlap of a lesion's two masks. It is asked only where the areas agree.
    """
    if not (first.gradable and second.gradable):
        return ["Gradable"] if first.gradable != second.gradable else []
    # A stage may be a range. Its low end is what has been found.
    stages_differ = first.stage and second.stage and first.stage.low != second.stage.low
    found = ["Stage"] if stages_differ else []
    for lesion in sorted(first.extents.keys() & second.extents.keys()):
        areas = _areas_mm2(first.extents[lesion], second.extents[lesion])
        if areas is None:
            continue
        mean, least = sum(areas) / 2, tolerance.area_mm2
        if tolerance.exceeded(*areas, least):
            found.append(f"Area of {lesion}")
        elif mean > least:
            dice = dice_of(lesion)
            if dice < tolerance.dice and mean * (1 - dice) > least:
                found.append(f"Place of {lesion}")
    for question in questions:
        ours, theirs = first.answers.get(question.name), second.answers.get(question.name)
        if answers_conflict(question, ours, theirs, tolerance):
            found.append(question.label)
    return found


def _areas_mm2(
    first: tuple[float | None, float | None], second: tuple[float | None, float | None]
) -> tuple[float, float] | None:
    """The two areas in the grid. If either reading has no grid, rough ones in the whole field."""
    (area, share), (other_area, other_share) = first, second
    if area is not None and other_area is not None:
        return area, other_area
    if share is None or other_share is None:
        return None
    return share * _FIELD_MM2, other_share * _FIELD_MM2


def answers_conflict(
    question: Question, first: Value, second: Value, tolerance: Tolerance = Tolerance(0, 0)
) -> bool:
    """Whether both graders gave an answer about the eye, and the two cannot both be right."""
    if not question.is_finding or first is None or second is None or first == second:
        return False
    if question.kind == Kind.NUMBER and isinstance(first, float) and isinstance(second, float):
        return tolerance.exceeded(first, second, least=0)
    if question.name == "late_amd" and (first is True or second is True):
        # True is late AMD whose kind is not given, so any kind fits it.
        return first not in LATE_KINDS and second not in LATE_KINDS
    return True
