"""Keeps what the starter model knows: every retrain of drusen rehearses a base set of samples.

The set holds the cores of simulated drusen, and plain retina, from open photographs. It holds no
edges, so a grader is free to outline tighter or wider than the starter model does.
"""

from functools import cache

import numpy as np

from drusenstudio.bundled import RESOURCES
from drusenstudio.learning.boosting import STARTER_MODEL, Ensemble
from drusenstudio.learning.samples import SAMPLE

BASE_SET = RESOURCES / "rehearsal-2.npy"
_LEAST_KEPT = 0.95
_TRUSTS = (1.0, 0.8, 0.6, 0.4, 0.2)


@cache
def base_samples() -> np.ndarray:
    """The shipped samples of drusen and of plain retina."""
    return np.load(BASE_SET).view(SAMPLE)


def trust_earned(ensemble: Ensemble) -> float:
    """The largest share of an ensemble's say at which it still finds the base set's drusen."""
    samples = base_samples()
    known = STARTER_MODEL.vote_on(samples)
    drusen, known = samples[known > 0], known[known > 0]
    added = ensemble.vote_on(drusen) - known
    return next((x for x in _TRUSTS if np.mean(known + x * added > 0) >= _LEAST_KEPT), 0.0)
