"""The Beckman stage (Ferris et al. 2013) and the AREDS simplified score (Report 18, 2005).

Both look within two disc diameters of the fovea, taken as the grid's outer circle of 3 mm.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from drusenstudio.grading.etdrs import Tally
from drusenstudio.grading.observations import SIZES, Observations

STAGES = ("no ageing changes", "normal ageing", "early AMD", "intermediate AMD", "late AMD")
MEDIUM, LARGE = SIZES.index("medium"), SIZES.index("large")
FIVE_YEAR_RISK_PERCENT = (0.5, 3, 12, 25, 50)
_SEEN_ENOUGH_PERCENT = 95


class Eye(NamedTuple):
    size: int
    pigment: bool
    late: bool


@dataclass(frozen=True)
class Range:
    """The least and the greatest value that the known inputs allow."""

    low: int
    high: int

    @classmethod
    def over(cls, values: Iterable[int]) -> "Range":
        known = sorted(values)
        return cls(known[0], known[-1])

    def named(self, names: tuple[object, ...] = (0, 1, 2, 3, 4)) -> str:
        return " to ".join(str(names[end]) for end in sorted({self.low, self.high}))


def possible_eyes(total: Tally | None = None, observed: Observations | None = None) -> list[Eye]:
    """Every state of an eye that fits what is known of it. With no arguments, nothing is known."""
    observed = observed or Observations()
    sizes = range(len(SIZES))
    if observed.drusen_size:
        sizes = range(SIZES.index(observed.drusen_size), SIZES.index(observed.drusen_size) + 1)
    elif total:
        counts = (1, total.small, total.medium, total.large)
        found = max(size for size in sizes if counts[size])
        # A larger druse may lie in a part that was not seen.
        sizes = range(
            found, found + 1 if total.seen_percent >= _SEEN_ENOUGH_PERCENT else len(SIZES)
        )
    pigment, late = (
        (False, True) if x is None else (x,) for x in (observed.pigment, observed.late_amd)
    )
    return [Eye(*state) for state in product(sizes, pigment, late)]


def beckman_stage(eye: Eye) -> int:
    """An index into STAGES. Pigment change counts only beside medium or large drusen."""
    if eye.late:
        return 4
    return 3 if eye.size == MEDIUM and eye.pigment else eye.size


def areds_score(right: Eye, left: Eye) -> int:
    """One factor an eye for large drusen and one for pigment change; two for an eye with late AMD."""
    score = sum(2 if eye.late else (eye.size == LARGE) + eye.pigment for eye in (right, left))
    return score + all(eye.size == MEDIUM and not eye.late for eye in (right, left))


def beckman_range(eyes: list[Eye]) -> Range:
    return Range.over(map(beckman_stage, eyes))


def areds_range(right: list[Eye], left: list[Eye]) -> Range | None:
    """None if both eyes have late AMD: the score is the risk of getting it."""
    scores = [
        areds_score(*pair) for pair in product(right, left) if not all(eye.late for eye in pair)
    ]
    return Range.over(scores) if scores else None
