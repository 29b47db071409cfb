"""Judges an ensemble on stored samples."""

from dataclasses import dataclass

import numpy as np

from drusenstudio.labels import Mark
from drusenstudio.learning import boosting
from drusenstudio.learning.boosting import Ensemble

THETAS = np.linspace(-1, 1, 101)


@dataclass(frozen=True)
class Assessment:
    """How an ensemble fits its labelled samples. `margin_shares` goes with THETAS."""

    samples: int
    training_error: float
    error_bound: float
    margin_shares: list[float]
    features: list[tuple[str, float]]


UNASSESSED = Assessment(0, 0.0, 0.0, [0.0] * len(THETAS), [])


def assess(ensemble: Ensemble, samples: np.ndarray) -> Assessment:
    samples = samples[samples["mark"] != Mark.UNPAINTED]
    if not len(samples):  # a few tiny strokes can all fall outside the replayed part
        return Assessment(0, 0.0, 0.0, [0.0] * len(THETAS), ensemble.feature_use())
    y, f, weights = (
        boosting.signs(samples),
        ensemble.vote_on(samples["planes"].T),
        samples["weight"],
    )
    shares = boosting.margin_distribution(boosting.margins(y, f, ensemble), weights, THETAS)
    return Assessment(
        len(samples),
        float(np.average(y * f <= 0, weights=weights)),
        boosting.training_error_bound(y, f, weights),
        shares.round(4).tolist(),
        ensemble.feature_use(),
    )
