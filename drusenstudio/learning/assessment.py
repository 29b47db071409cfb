"""Judges an ensemble on its own samples: equations (2) and (4) to (6)."""

from dataclasses import dataclass

import numpy as np

from drusenstudio.learning.boosting import Ensemble
from drusenstudio.learning.samples import Kind

THETAS = np.linspace(-1, 1, 101)
_MOST_ASSESSED = 1500


@dataclass(frozen=True)
class Assessment:
    """How an ensemble fits its labelled samples. `margin_shares` goes with THETAS.

    `trust` is the share of its say that it was allowed to keep, so as not to harm what was known.
    """

    samples: int
    training_error: float
    error_bound: float
    margin_shares: list[float]
    features: list[tuple[str, float]]
    trust: float = 1.0


UNASSESSED = Assessment(0, 0.0, 0.0, [0.0] * len(THETAS), [])


def assess(ensemble: Ensemble, samples: np.ndarray) -> Assessment:
    """Judge an ensemble on an even choice of the samples that were painted or approved."""
    labelled = np.flatnonzero(samples["kind"] <= Kind.REJECTED)
    if not len(labelled):  # a few tiny strokes can all fall outside the replayed part
        return UNASSESSED
    samples = samples[labelled[:: 1 + len(labelled) // _MOST_ASSESSED]]
    y = np.where(samples["kind"] == Kind.LESION, 1.0, -1.0)
    f, weights = ensemble.vote_on(samples), samples["weight"]
    return Assessment(
        len(samples),
        float(np.average(y * f <= 0, weights=weights)),
        training_error_bound(y, f, weights),
        margin_distribution(margins(y, f), weights, THETAS).round(4).tolist(),
        ensemble.feature_use(),
    )


def exponential_loss(y: np.ndarray, f: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each sample's term in equation (4), for labels y of 1 and -1 and votes f."""
    return weights * np.exp(-y * f)


def training_error_bound(y: np.ndarray, f: np.ndarray, weights: np.ndarray) -> float:
    """Equation (2): the product of the Z_t, which the weighted training error cannot exceed."""
    return float(exponential_loss(y, f, weights).sum() / weights.sum())


def margins(y: np.ndarray, f: np.ndarray) -> np.ndarray:
    """Equation (5), between -1 and 1. A probe's vote has no bound, so the largest vote scales it."""
    return y * f / max(np.abs(f).max(), 1e-9)


def margin_distribution(margin: np.ndarray, weights: np.ndarray, thetas: np.ndarray) -> np.ndarray:
    """Pr[margin <= theta], the first term of (6). The second has no constant, so is left out."""
    order = np.argsort(margin)
    below = np.r_[0, np.cumsum(weights[order], dtype=float)]
    return below[np.searchsorted(margin[order], thetas, side="right")] / below[-1]
