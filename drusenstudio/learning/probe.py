"""The probe: a small network that is each member's first weak learner.

Trees ask about one feature at a time, and so make little of descriptors whose meaning is spread
over many values. The probe weighs them all together, with the planes that place an edge.
"""

from dataclasses import dataclass

import numpy as np

from drusenstudio.learning import probe_loops
from drusenstudio.learning.features import (
    DESCRIPTOR_STEP,
    DESCRIPTORS,
    FINE_PLANES,
    SIGNED_PLANES,
)

HIDDEN = 16
_FINE = len(FINE_PLANES)
# Each input is (stored value - centre) * gain. The last is always 1, and gives the units' biases.
_CENTRES = np.r_[
    [112 if name in SIGNED_PLANES else 48 for name in FINE_PLANES], [128] * DESCRIPTORS, -1
].astype(np.float32)
_GAINS = np.r_[[1 / 24] * _FINE, [DESCRIPTOR_STEP] * DESCRIPTORS, 1].astype(np.float32)
_DECAY = np.r_[[1.5] * _FINE, [4] * DESCRIPTORS, 0].astype(np.float32)
_BATCH = 64

PROBE = np.dtype([("first", "<f4", (HIDDEN, len(_GAINS))), ("second", "<f4", HIDDEN + 1)])


@dataclass(frozen=True, eq=False)
class Exercise:
    """What a probe is fitted to. Each array has a row for each sample.

    `targets` are probabilities, and `offsets` the log-odds that the probe's output is added to.
    `doubt` is 1 for a sample that is taken as background, but may be an unpainted lesion.
    """

    inputs: np.ndarray
    offsets: np.ndarray
    targets: np.ndarray
    doubt: np.ndarray
    weights: np.ndarray


def inputs_of(samples: np.ndarray) -> np.ndarray:
    """Float32 (samples, inputs)."""
    inputs = np.zeros((len(samples), len(_GAINS)), np.float32)
    inputs[:, :_FINE], inputs[:, _FINE:-1] = samples["planes"][:, :_FINE], samples["descriptors"]
    inputs -= _CENTRES
    inputs *= _GAINS
    return inputs


def blank_probe(rng: np.random.Generator) -> np.ndarray:
    """A probe whose output is zero everywhere."""
    probe = np.zeros((), PROBE)
    probe["first"] = rng.normal(0, 0.05, probe["first"].shape)
    return probe


def fit_probe(
    start: np.ndarray, exercise: Exercise, steps: int, rate: float, rng: np.random.Generator
) -> np.ndarray:
    """A copy of a probe after more steps of descent."""
    # Light samples are many and telling, so they come up more often than their weight alone asks.
    chances = np.sqrt(exercise.weights.astype(float))
    places = (np.arange(steps * _BATCH) + rng.random()) * chances.sum() / (steps * _BATCH)
    drawn = np.minimum(np.searchsorted(np.cumsum(chances), places), len(chances) - 1)
    weights = (chances / chances[drawn].mean()).astype(np.float32)
    first, second = start["first"].copy(), start["second"].copy()
    probe_loops.descend(
        *(first, second, exercise.inputs, exercise.offsets, exercise.targets, exercise.doubt),
        *(weights, rng.permutation(drawn).reshape(steps, _BATCH), rate, _DECAY),
    )
    return np.array((first, second), PROBE)


def log_odds(probe: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """A probe's output for each row of `inputs`."""
    return np.maximum(inputs @ probe["first"].T, 0) @ probe["second"][:-1] + probe["second"][-1]


def add_votes(
    total: np.ndarray,
    planes: np.ndarray,
    descriptors: np.ndarray,
    probes: np.ndarray,
    share: float,
    rows: slice,
) -> None:
    """Add a share of each probe's vote, which is half its log-odds, to some rows of `total`."""
    first = probes["first"].reshape(-1, len(_GAINS)) * _GAINS
    cells = first[:, _FINE:-1] @ descriptors.astype(np.float32).transpose(0, 2, 1)
    cells -= (first @ _CENTRES)[:, None]
    second = probes["second"] * np.float32(share / 2)
    total[rows] += second[:, -1].sum()
    probe_loops.add_network(
        total, planes, cells, first[:, :_FINE].copy(), second[:, :-1].ravel(), rows.start, rows.stop
    )
