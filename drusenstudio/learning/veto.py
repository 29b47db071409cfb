"""The veto: a linear model of which of the starter model's outlines are no drusen at all.

What a spot is and how far it reaches are separate questions. If outlines that a grader rejected
whole were boosted on as background, they would pull in the edge of every real druse. They teach
only the veto, which can strike an outline out and can do nothing else to it.
"""

import cv2
import numpy as np

from drusenstudio.learning.features import DESCRIPTORS, NAMES
from drusenstudio.learning.retina import Retina
from drusenstudio.learning.samples import Kind, outlined_and_unpainted, samples_at

# A photograph may lack landmarks, and the starter model's own opinion is what the veto must correct.
_UNUSED = ("distance from disc", "distance from fovea", "starter model", "eye judge")
_PLANES = [i for i, name in enumerate(NAMES) if not name.startswith(_UNUSED)]
WIDTH = len(_PLANES) + DESCRIPTORS + 1
NO_VETO = np.zeros(WIDTH, np.float32)
"""A veto is a weight for each input, and last its bias. With all at zero it strikes nothing out."""

_MOST_MASS = 3.0
_MOST_SAMPLES = 1200
_STIFFNESS, _NEWTON_STEPS = 0.1, 5
_STEP_PX, _NEIGHBOURHOOD_PX, _NEIGHBOURS_SHARE = 4, 130, 0.85


def _inputs(samples: np.ndarray) -> np.ndarray:
    inputs = np.ones((len(samples), WIDTH), np.float32)
    inputs[:, : len(_PLANES)] = (samples["planes"][:, _PLANES] - np.float32(100)) / 30
    inputs[:, len(_PLANES) : -1] = (samples["descriptors"] - np.float32(128)) / 20
    return inputs


def verdict_on(veto: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """Each sample's log-odds of lying in a real druse."""
    return _inputs(samples) @ veto


def fit_veto(
    start: np.ndarray, samples: np.ndarray, photo: np.ndarray, base: np.ndarray, base_mass: float
) -> np.ndarray:
    """Go on from a veto, with labelled samples and the `base` set of known drusen.

    `photo` numbers each sample's photograph. Its rejected outlines form one group, and its drusen
    another. A group's mass is its total weight in the fit: about 1 for a few outlines, and
    `base_mass` for the base set.
    """
    rejected = np.flatnonzero(samples["kind"] == Kind.REJECTED)
    if not (start.any() or len(rejected)):
        return start
    known, standing = base[_standing(start, base)], _standing(start, samples)
    chosen = np.concatenate([known, samples[rejected], samples[standing]])
    if not len(chosen):
        return start
    keys = np.r_[np.full(len(known), -1), 2 * photo[rejected], 2 * photo[standing] + 1]
    keys, group = np.unique(keys, return_inverse=True)
    # A photograph's outlines are much alike, so a crowd of them counts for little more than a few.
    masses = np.minimum(np.sqrt(np.bincount(group, chosen["weight"])) / 20, _MOST_MASS)
    masses[keys < 0] = base_mass
    kept = _thinned(group)
    chosen, group = chosen[kept], group[kept]
    weights = chosen["weight"] * (masses / np.bincount(group, chosen["weight"]))[group]
    return _regress(start, _inputs(chosen), chosen["kind"] != Kind.REJECTED, weights)


def _thinned(group: np.ndarray) -> np.ndarray:
    """Evenly spaced indices from each group, so that no group takes more than its share."""
    order, sizes = np.argsort(group, kind="stable"), np.bincount(group)
    most_of_a_group = max(_MOST_SAMPLES // len(sizes), 2)
    steps = np.ceil(sizes / most_of_a_group).astype(int)
    place_in_group = np.arange(len(group)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return order[place_in_group % np.repeat(steps, sizes) == 0]


def _standing(veto: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """The indices of the samples of drusen: labelled so, or outlined before and left alone."""
    outlined = np.flatnonzero(outlined_and_unpainted(samples))
    left_alone = outlined[verdict_on(veto, samples[outlined]) >= 0]
    return np.concatenate([np.flatnonzero(samples["kind"] == Kind.LESION), left_alone])


def _regress(
    start: np.ndarray, inputs: np.ndarray, real: np.ndarray, masses: np.ndarray
) -> np.ndarray:
    """Logistic regression by Newton's steps, with the weights held towards `start`."""
    stiffness = np.full(WIDTH, _STIFFNESS)
    stiffness[-1] = 0.01
    weights, masses = start.astype(float), masses.astype(np.float32)
    for _ in range(_NEWTON_STEPS):
        found = (np.tanh(inputs @ weights.astype(np.float32) / 2) + 1) / 2
        slope = inputs.T @ (masses * (found - real)) + stiffness * (weights - start)
        # The floor on the curvature keeps a step from overshooting where the veto is sure and wrong.
        scaled = inputs * np.sqrt(masses * np.maximum(found * (1 - found), 0.05))[:, None]
        weights -= np.linalg.solve(scaled.T @ scaled + np.diag(stiffness), slope)
    return weights.astype(np.float32)


def apply_veto(veto: np.ndarray, vote: np.ndarray, retina: Retina) -> None:
    """Lower a working picture's `vote`, in place, wherever the veto strikes an outline out.

    Drusen come in crowds, and so do their look-alikes, so each shares its neighbours' verdict.
    """
    start = _STEP_PX // 2
    outlined = (vote > 0)[start::_STEP_PX, start::_STEP_PX] & retina.inside[
        start::_STEP_PX, start::_STEP_PX
    ]
    if not (veto.any() and outlined.any()):
        return
    rows, cols = np.nonzero(outlined)
    pixels = (rows * _STEP_PX + start) * vote.shape[1] + cols * _STEP_PX + start
    tally = np.zeros((*outlined.shape, 2), np.float32)  # the sum of the verdicts, and their number
    tally[rows, cols, 0], tally[rows, cols, 1] = verdict_on(veto, samples_at(retina, pixels)), 1
    side = 2 * _NEIGHBOURHOOD_PX // _STEP_PX + 1
    wide, near = (
        cv2.blur(cv2.blur(tally, (side, side)), (side, side)),
        cv2.GaussianBlur(tally, (0, 0), 1.5),
    )
    shared = (wide[..., 0] + 1e-6) / (wide[..., 1] + 1e-6)
    own = (near[..., 0] + 0.01 * shared) / (near[..., 1] + 0.01)
    verdict = own + _NEIGHBOURS_SHARE * (shared - own)
    np.minimum(vote, cv2.resize(4 * verdict, vote.shape[::-1]), out=vote)
