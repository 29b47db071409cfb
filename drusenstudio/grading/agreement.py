"""The statistics of how far two graders agree."""

from dataclasses import dataclass

import numpy as np

MATCHING_IOU = 0.3


def matched_drusen(first: np.ndarray, second: np.ndarray) -> tuple[int, int, int]:
    """How many drusen pair off one to one, best overlap first, and how many each mask has.

    In each array every druse has its own number, and the rest is 0.
    """
    either = np.flatnonzero(np.logical_or(first, second))  # few of a photograph's pixels
    a, b = (numbers.ravel()[either].astype(np.int64) for numbers in (first, second))
    other_count = b.max(initial=0) + 1
    pairs, shared = np.unique((a * other_count + b)[(a > 0) & (b > 0)], return_counts=True)
    mine, theirs = np.divmod(pairs, other_count)
    iou = shared / (np.bincount(a)[mine] + np.bincount(b)[theirs] - shared)
    paired_mine: set[int] = set()
    paired_theirs: set[int] = set()
    for best in np.argsort(-iou)[: np.sum(iou >= MATCHING_IOU)]:
        if mine[best] not in paired_mine and theirs[best] not in paired_theirs:
            paired_mine.add(mine[best])
            paired_theirs.add(theirs[best])
    return len(paired_mine), len(np.unique(a[a > 0])), len(np.unique(b[b > 0]))


def icc(ratings: np.ndarray) -> float | None:
    """Shrout and Fleiss's ICC(2,1), absolute agreement, for (photographs, graders)."""
    if len(ratings) < 3 or np.ptp(ratings) == 0:
        return None
    n, k = ratings.shape
    between, graders = k * ratings.mean(axis=1).var(ddof=1), n * ratings.mean(axis=0).var(ddof=1)
    error = (ratings.var() * n * k - between * (n - 1) - graders * (k - 1)) / ((n - 1) * (k - 1))
    return float((between - error) / (between + (k - 1) * error + k * (graders - error) / n))


@dataclass(frozen=True)
class Limits:
    """Bland and Altman's mean difference, and the limits that hold 95% of differences."""

    bias: float
    low: float
    high: float


def limits_of_agreement(pairs: np.ndarray) -> Limits | None:
    """The limits of the first grader's values less the second's, given as (photographs, 2)."""
    if len(pairs) < 3:
        return None
    differences = pairs[:, 0] - pairs[:, 1]
    bias, reach = float(differences.mean()), 1.96 * float(differences.std(ddof=1))
    return Limits(bias, bias - reach, bias + reach)


def kappa(pairs: np.ndarray, categories: int, ordered: bool) -> float | None:
    """Cohen's kappa for (photographs, 2) category numbers, with linear weights if they are ordered.

    It is undefined for fewer than three photographs, and where every answer is the same.
    """
    from sklearn.metrics import cohen_kappa_score  # slow to import, and seldom needed

    if len(pairs) < 3 or np.ptp(pairs) == 0:
        return None
    weights = "linear" if ordered else None
    return float(cohen_kappa_score(*pairs.T, labels=np.arange(categories), weights=weights))
