"""Judges an ensemble on stored samples."""

from dataclasses import dataclass

import numpy as np

from drusenstudio.labels import Mark
from drusenstudio.learning import boosting
from drusenstudio.learning.boosting import Ensemble
from drusenstudio.learning.samples import is_anchor

THETAS = np.linspace(-1, 1, 101)
SPOILING_ERROR = 0.3
"""A rise of this much in the other photographs' `sample_error` counts as spoiling them."""

_SLIGHT_PX = 300  # so that a few wrong pixels on drusen-free photographs are not a total failure


@dataclass(frozen=True)
class Assessment:
    """How an ensemble fits its labelled samples. `margin_shares` goes with THETAS."""

    samples: int
    training_error: float
    error_bound: float
    margin_shares: list[float]
    features: list[tuple[str, float]]


def assess(ensemble: Ensemble, samples: np.ndarray) -> Assessment:
    samples = samples[samples["mark"] != Mark.UNPAINTED]
    if not len(samples):  # a few tiny strokes can all fall outside the replayed part
        return Assessment(0, 0.0, 0.0, [0.0] * len(THETAS), ensemble.feature_use())
    y, f, weights = boosting.signs(samples), ensemble.vote(samples["planes"].T), samples["weight"]
    shares = boosting.margin_distribution(boosting.margins(y, f, ensemble), weights, THETAS)
    return Assessment(
        len(samples),
        float(np.average(y * f <= 0, weights=weights)),
        boosting.training_error_bound(y, f, weights),
        shares.round(4).tolist(),
        ensemble.feature_use(),
    )


def sample_error(ensemble: Ensemble, samples: np.ndarray) -> float:
    """One less the Dice that the samples stand for. Unpainted candidates count for neither class."""
    samples = samples[~is_anchor(samples)]
    true, found = boosting.signs(samples) > 0, ensemble.vote(samples["planes"].T) > 0
    wrong, right = (float(samples["weight"][one].sum()) for one in (true != found, true & found))
    return wrong / (wrong + 2 * right + _SLIGHT_PX)
