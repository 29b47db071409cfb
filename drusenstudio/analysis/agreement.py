"""How far two graders agree across a study: on outlines, area, stage and each observation."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np

from drusenstudio.analysis.pairs import Assistance, Pair, compare_pair
from drusenstudio.errors import StudyError
from drusenstudio.grading.agreement import Limits, icc, kappa, limits_of_agreement
from drusenstudio.grading.questions import Kind, Question, Value
from drusenstudio.grading.staging import STAGES
from drusenstudio.labels import DRUSEN
from drusenstudio.learning.scores import Overlap
from drusenstudio.names import folded
from drusenstudio.parallel import Progress, ahead
from drusenstudio.study import PhotoReadings, Study

OUTLINES, AREA, STAGE = "Outlines", "Area", "Stage"
AGREEMENT_COLUMNS = {
    "first_grader": "The first of the two graders. A difference is theirs less the second's.",
    "second_grader": "The second of the two graders.",
    "lesion": "The lesion that both graded. Stage and observations are listed under drusen.",
    "readings": "Which photographs count: all, or those where neither grader saw the model "
    "(unassisted), one did (one assisted), both did (assisted), a mask was imported (unknown), or "
    "one grading settled others (settlement).",
    "measure": "What is compared: the outlines, the area in the grid in mm², the stage, or an "
    "observation.",
    "statistic": "Dice, F1, ICC(2,1), the mean difference and its 95% limits, the share of equal "
    "answers, or Cohen's kappa, which is linearly weighted for the stage and the largest druse.",
    "value": "The statistic. It is empty where it is undefined, as for fewer than three photographs.",
    "photographs": "How many photographs it rests on.",
}


class Statistic(NamedTuple):
    """One figure of agreement on one measure. `value` is None where it is undefined."""

    measure: str
    statistic: str
    value: float | None
    photographs: int


@dataclass(frozen=True, eq=False)
class CrossTable:
    """Both graders' answers to one question, as (photographs, 2) places in `categories`."""

    measure: str
    categories: list[str]
    pairs: np.ndarray
    ordered: bool

    @property
    def counts(self) -> np.ndarray:
        """How many photographs got each pair of answers. The first grader's are the rows."""
        counts = np.zeros((len(self.categories),) * 2, int)
        np.add.at(counts, tuple(self.pairs.T), 1)
        return counts

    def statistics(self) -> list[Statistic]:
        count = len(self.pairs)
        same = float(np.trace(self.counts) / count) if count else None
        beyond_chance = kappa(self.pairs, len(self.categories), self.ordered)
        name = "weighted kappa" if self.ordered else "kappa"
        return [
            Statistic(self.measure, name, beyond_chance, count),
            Statistic(self.measure, "same answer", same, count),
        ]


@dataclass(frozen=True, eq=False)
class Measurements:
    """Both graders' numbers for one measure, as (photographs, 2)."""

    measure: str
    pairs: np.ndarray

    @property
    def limits(self) -> Limits | None:
        return limits_of_agreement(self.pairs)

    def statistics(self) -> list[Statistic]:
        limits = self.limits
        values = {
            "ICC(2,1)": icc(self.pairs),
            "mean difference": limits.bias if limits else None,
            "lower limit": limits.low if limits else None,
            "upper limit": limits.high if limits else None,
        }
        return [Statistic(self.measure, name, x, len(self.pairs)) for name, x in values.items()]


@dataclass(frozen=True)
class Agreement:
    """Two graders compared on the photographs where both approved a lesion, which are `shared`."""

    shared: list[Pair]
    lesion: str = DRUSEN
    graders: tuple[str, str] = ("", "")
    questions: Sequence[Question] = field(default=(), repr=False)

    @property
    def pairs(self) -> list[Pair]:
        """The photographs that both could grade. Only gradability is compared on the rest."""
        return [pair for pair in self.shared if all(pair.gradable)]

    def by_assistance(self) -> dict[Assistance, "Agreement"]:
        """The same comparison on each kind of reading that there is."""
        groups = {kind: [x for x in self.shared if x.assistance == kind] for kind in Assistance}
        return {kind: replace(self, shared=pairs) for kind, pairs in groups.items() if pairs}

    def outlines(self) -> list[Statistic]:
        """Dice over all pixels, and F1 over all lesions."""
        pairs, region = self.pairs, "druse" if self.lesion == DRUSEN else "region"
        pixels = sum((pair.pixels for pair in pairs), Overlap())
        regions = sum((pair.regions for pair in pairs), Overlap())
        return [
            Statistic(OUTLINES, "Dice", pixels.dice, len(pairs)),
            Statistic(OUTLINES, f"F1 by {region}", regions.dice, len(pairs)),
        ]

    def measures(self) -> list[Measurements | CrossTable]:
        """The area and, for drusen, the stage and each observation that both have ever answered."""
        area = Measurements(AREA, _two_columns([x.areas_mm2 for x in self.pairs if x.areas_mm2]))
        if self.lesion != DRUSEN:
            return [area]
        stages = _two_columns([pair.stages for pair in self.pairs if pair.stages]).astype(int)
        observed = [self._observed(one) for one in self.questions if one.is_finding]
        return [
            area,
            CrossTable(STAGE, list(STAGES), stages, ordered=True),
            *(one for one in observed if len(one.pairs)),
        ]

    def _observed(self, question: Question) -> Measurements | CrossTable:
        given: list[tuple[Value, ...]] = [pair.gradable for pair in self.shared]
        if question.name != "gradable":
            asked = (tuple(one.get(question.name) for one in pair.answers) for pair in self.pairs)
            given = [answers for answers in asked if None not in answers]
        if question.kind == Kind.NUMBER:
            numbers = [pair for pair in given if all(isinstance(x, float) for x in pair)]
            return Measurements(question.label, _two_columns(numbers))
        # An answer may have been given before it was taken off the question's list.
        values = list(dict.fromkeys([*question.answers, *(x for pair in given for x in pair)]))
        places = _two_columns([tuple(map(values.index, pair)) for pair in given]).astype(int)
        ordered = question.name == "drusen_size"
        return CrossTable(question.label, list(map(question.in_words, values)), places, ordered)

    def statistics(self) -> list[Statistic]:
        """Every figure."""
        return self.outlines() + [x for measure in self.measures() for x in measure.statistics()]


def _two_columns(pairs: Sequence[Sequence[Value]]) -> np.ndarray:
    return np.array(pairs, float).reshape(-1, 2)


def read_by_both(
    readings: Sequence[PhotoReadings], graders: tuple[str, str], lesion: str
) -> list[PhotoReadings]:
    """The photographs on which both graders' standing approvals grade the lesion."""
    return [
        one
        for one in readings
        if all(x in one.approved and lesion in one.approved[x].extents for x in graders)
    ]


def compare_graders(
    study: Study, names: tuple[str, str], progress: Progress | None = None, lesion: str = DRUSEN
) -> Agreement:
    """Compare two graders over the photographs on which both approved the lesion."""
    study.graders.require_graders()
    graders = study.graders.named(names[0]), study.graders.named(names[1])
    lesion = study.lesions.named(lesion)
    shared = read_by_both(study.readings.all(progress), graders, lesion)
    if not shared or graders[0] == graders[1]:
        raise StudyError(
            f"No photograph is approved by both {' and '.join(graders)} for {lesion}. "
            f"The graders are {', '.join(study.graders) or 'none yet'}."
        )
    return _compare(study, graders, lesion, shared, progress)


def _compare(
    study: Study,
    graders: tuple[str, str],
    lesion: str,
    shared: list[PhotoReadings],
    progress: Progress | None,
) -> Agreement:
    pairs = list(ahead(partial(compare_pair, study, graders, lesion), shared, progress))
    return Agreement(pairs, lesion, graders, study.grading.form.questions(retired=True))


def agreement_table(study: Study, progress: Progress | None = None) -> list[dict[str, object]]:
    """Every figure for every pair of graders and each lesion, as rows under AGREEMENT_COLUMNS."""
    readings = [one for one in study.readings.all(progress) if len(one.approved) > 1]
    names = sorted({name for one in readings for name in one.approved}, key=folded)
    rows = []
    for graders in combinations(names, 2):
        for lesion in study.lesions:
            if shared := read_by_both(readings, graders, lesion):
                rows += _rows(_compare(study, graders, lesion, shared, progress))
    return rows


def _rows(agreement: Agreement) -> list[dict[str, object]]:
    groups = {"all": agreement} | {str(x): part for x, part in agreement.by_assistance().items()}
    cells = [
        (*agreement.graders, agreement.lesion, group, *statistic)
        for group, part in groups.items()
        for statistic in part.statistics()
    ]
    return [dict(zip(AGREEMENT_COLUMNS, row, strict=True)) for row in cells]
