"""The Beckman stage, and the AREDS simplified scales of 2005 and 2024.

Beckman (Ferris et al. 2013) and the 2024 scale (AREDS Report 42) count any geographic atrophy as
late AMD. The 2005 scale (AREDS Report 18) counts non-central atrophy as a pigment change.
All look within two disc diameters of the fovea, taken as the grid's outer circle of 3 mm.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from drusenstudio.grading.etdrs import Tally
from drusenstudio.grading.observations import Observations
from drusenstudio.grading.questions import LATE_KINDS, NON_CENTRAL_ATROPHY, QUESTIONABLE, SIZES

STAGES = ("no ageing changes", "normal ageing", "early AMD", "intermediate AMD", "late AMD")
MEDIUM, LARGE = SIZES.index("medium"), SIZES.index("large")
REPORT_18_RISK_PERCENT = (0.5, 3, 12, 25, 50)
RISK_2024_PERCENT = {
    False: (0.3, 4.3, 11.6, 26.7, 50.0),
    True: (2.8, 8.0, 29.0, 58.7, 72.2),
    None: (0.3, 4.5, 12.9, 32.2, 55.6),
}
"""Five-year rates of late AMD at scores 0 to 4, by whether there are reticular pseudodrusen."""
SEEN_ENOUGH_PERCENT = 95


class Eye(NamedTuple):
    """One fully known state of an eye.

    `size` is an index into SIZES. `late` is one of LATE_KINDS, or "" for none.
    Only `reticular` may be unknown.
    """

    size: int
    pigment: bool
    late: str
    reticular: bool | None

    @property
    def advanced(self) -> bool:
        """Whether Report 18 counts it as late: central atrophy or neovascular AMD."""
        return self.late not in ("", NON_CENTRAL_ATROPHY)


@dataclass(frozen=True)
class Range:
    """The least and the greatest value that the known inputs allow."""

    low: int
    high: int

    @classmethod
    def over(cls, values: Iterable[int]) -> "Range":
        """The range from the least of some values to the greatest."""
        known = sorted(values)
        return cls(known[0], known[-1])

    def named(self, names: tuple[object, ...] = (0, 1, 2, 3, 4)) -> str:
        """The range in words, such as "1 to 3", with each end looked up in `names`."""
        return " to ".join(str(names[end]) for end in sorted({self.low, self.high}))


def possible_eyes(total: Tally | None = None, observed: Observations | None = None) -> list[Eye]:
    """Every state of an eye that fits what is known of it. With no arguments, nothing is known.

    A questionable finding may be present or absent, just as an unanswered one may.
    """
    observed = observed or Observations()
    sizes = range(len(SIZES))
    if observed.drusen_size:
        sizes = range(SIZES.index(observed.drusen_size), SIZES.index(observed.drusen_size) + 1)
    elif total:
        counts = (1, total.small, total.medium, total.large)
        found = max(size for size in sizes if counts[size])
        # A larger druse may lie in a part that was not seen.
        sizes = range(found, found + 1 if total.seen_percent >= SEEN_ENOUGH_PERCENT else len(SIZES))
    pigment = (observed.pigment,) if isinstance(observed.pigment, bool) else (False, True)
    reticular = observed.reticular if isinstance(observed.reticular, bool) else None
    late = _possible_kinds(observed.late_amd)
    return [Eye(*state, reticular) for state in product(sizes, pigment, late)]


def _possible_kinds(late_amd: bool | str | None) -> tuple[str, ...]:
    if late_amd == QUESTIONABLE:
        late_amd = None
    if isinstance(late_amd, str):
        return (late_amd,)
    return {None: ("", *LATE_KINDS), True: LATE_KINDS, False: ("",)}[late_amd]


def beckman_stage(eye: Eye) -> int:
    """An index into STAGES. Pigment change counts only beside medium or large drusen."""
    if eye.late:
        return 4
    return 3 if eye.size == MEDIUM and eye.pigment else eye.size


def areds_score(right: Eye, left: Eye) -> int:
    """Count the risk factors. The two scales count alike when neither eye is late.

    An eye gives one for large drusen and one for pigment change, or two if it is advanced.
    """
    score = sum(
        2 if eye.advanced else (eye.size == LARGE) + (eye.pigment or bool(eye.late))
        for eye in (right, left)
    )
    return score + all(eye.size == MEDIUM and not eye.advanced for eye in (right, left))


def beckman_range(eyes: list[Eye]) -> Range:
    """The lowest and highest stage among the possible states of an eye."""
    return Range.over(map(beckman_stage, eyes))


def open_questions(eyes: list[Eye]) -> list[str]:
    """The names of the observations on whose answers the Beckman stage still depends."""
    possible = set(eyes)
    names = {"late": "late_amd", "pigment": "pigment", "size": "drusen_size"}

    def matters(part: str) -> bool:
        values = {getattr(eye, part) for eye in possible}
        return any(
            beckman_stage(eye._replace(**{part: value})) != beckman_stage(eye)
            for eye, value in product(possible, values)
        )

    return [name for part, name in names.items() if matters(part)]


def areds_range(right: list[Eye], left: list[Eye]) -> Range | None:
    """Report 18's score. None if both eyes are late and neither is known not to be advanced."""
    if all(_surely_late(side) and any(eye.advanced for eye in side) for side in (right, left)):
        return None
    pairs = product(right, left)
    return Range.over(areds_score(*pair) for pair in pairs if not all(eye.advanced for eye in pair))


def _surely_late(eyes: list[Eye]) -> bool:
    return all(eye.late for eye in eyes)


def areds_2024_range(right: list[Eye], left: list[Eye]) -> Range | None:
    """The 2024 score, supposing that neither eye is late. None if one is known to be."""
    scores = [areds_score(a, b) for a, b in product(right, left) if not (a.late or b.late)]
    return Range.over(scores) if scores else None


def five_year_risk(right: list[Eye], left: list[Eye]) -> tuple[float, float] | None:
    """The least and greatest rate on the 2024 scale, in percent. None if an eye may be late."""
    if any(eye.late for eye in (*right, *left)):
        return None
    rates = [
        RISK_2024_PERCENT[_reticular_in_either(*pair)][areds_score(*pair)]
        for pair in product(right, left)
    ]
    return min(rates), max(rates)


def _reticular_in_either(right: Eye, left: Eye) -> bool | None:
    answers = right.reticular, left.reticular
    return True if True in answers else None if None in answers else False
