"""Probabilistic boosting on top of the frozen starter model: equations (2) to (6)."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from drusenstudio.labels import Mark
from drusenstudio.learning import trees
from drusenstudio.learning.features import FEATURE_SET, NAMES, STARTER, compute_planes
from drusenstudio.learning.retina import Retina
from drusenstudio.learning.samples import SAMPLE, is_anchor
from drusenstudio.parallel import in_threads
from drusenstudio.texture.vocabulary import LOGIT_STEP

MEMBERS = 4
_ROUNDS = 48
_FEATURES_TRIED = 10
_SAMPLES_PER_MEMBER = 5000
_RATE = 0.11
_SHRINKAGE_PX, _SHRINKAGE_SHARE = 30, 0.02

# The starter model's say is capped, so that a few strokes can overturn it.
_STARTER_VOTES = np.clip((np.arange(256, dtype=np.float32) - 128) * (LOGIT_STEP / 2), -2.5, 2.5)


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Several boosted members, each the starter model's vote plus its own trees.

    `trees` has dtype TREE and shape (MEMBERS, rounds). With no rounds it is the starter model.
    """

    trees: np.ndarray
    has_starter: bool = True
    feature_set = FEATURE_SET

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Ensemble":
        return cls(trees.from_bytes(stored[1:], len(NAMES)).reshape(MEMBERS, -1), bool(stored[0]))

    def to_bytes(self) -> bytes:
        return bytes([self.has_starter]) + self.trees.tobytes()

    def vote_on(self, planes: np.ndarray, member: int | None = None) -> np.ndarray:
        """Equation (3), f(x), for uint8 planes (features, ...): one member's, or their mean."""
        flat = np.ascontiguousarray(planes).reshape(len(planes), -1)
        total = cv2.LUT(flat[STARTER][None], _STARTER_VOTES)[0]
        if not self.has_starter:
            total[:] = -1.5
        chosen = self.trees.ravel() if member is None else self.trees[member]
        if len(chosen):
            trees.add_votes(total, flat, chosen, 1 / MEMBERS if member is None else 1)
        return total.reshape(planes.shape[1:])

    def vote(self, retina: Retina) -> np.ndarray:
        return self.vote_on(retina.get(compute_planes))

    def member_votes(self, retina: Retina) -> list[np.ndarray]:
        return [self.vote_on(retina.get(compute_planes), member) for member in range(MEMBERS)]

    @cached_property
    def total_alpha(self) -> float:
        """The sum of |alpha_t|, with each h_t scaled to lie within -1 and 1."""
        return float(
            _STARTER_VOTES.max() + np.abs(self.trees["leaves"]).max(axis=2).sum() / MEMBERS
        )

    def feature_use(self) -> list[tuple[str, float]]:
        """The features that boosting selected, with their share of the fall in loss."""
        gains = np.bincount(self.trees["features"].ravel(), self.trees["gains"].ravel(), len(NAMES))
        return [(NAMES[i], float(gains[i] / gains.sum())) for i in np.argsort(-gains) if gains[i]]


STARTER_MODEL = Ensemble(np.empty((MEMBERS, 0), trees.TREE))


def signs(samples: np.ndarray) -> np.ndarray:
    """y: 1 for drusen, and -1 otherwise."""
    return np.where(samples["mark"] == Mark.LESION, np.float32(1), np.float32(-1))


def exponential_loss(y: np.ndarray, f: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each sample's term in equation (4)."""
    return weights * np.exp(-y * f)


def training_error_bound(y: np.ndarray, f: np.ndarray, weights: np.ndarray) -> float:
    """Equation (2): the product of the Z_t, which the weighted training error cannot exceed."""
    return float(exponential_loss(y, f, weights).sum() / weights.sum())


def margins(y: np.ndarray, f: np.ndarray, ensemble: Ensemble) -> np.ndarray:
    """Equation (5), between -1 and 1."""
    return y * f / ensemble.total_alpha


def margin_distribution(margin: np.ndarray, weights: np.ndarray, thetas: np.ndarray) -> np.ndarray:
    """Pr[margin <= theta], the first term of (6). The second has no constant, so is left out."""
    order = np.argsort(margin)
    below = np.r_[0, np.cumsum(weights[order], dtype=float)]
    return below[np.searchsorted(margin[order], thetas, side="right")] / below[-1]


def _with_anchors(samples: np.ndarray) -> np.ndarray:
    """Make unpainted candidates resist change without being a label of either class.

    Each is entered on both sides, weighted so that its loss is a multiple of cosh(the trees' sum).
    """
    starter, anchored = samples["planes"][:, STARTER], is_anchor(samples)
    share = (np.tanh(_STARTER_VOTES[starter[anchored]]) + 1) / 2
    above, below = samples[anchored], samples[anchored]
    above["mark"] = Mark.LESION
    above["weight"] *= share
    below["weight"] *= 1 - share
    return np.concatenate([samples[~anchored], above, below])


def fit_ensemble(samples: np.ndarray, has_starter: bool = True) -> Ensemble:
    """Boost each member on its own share of the samples. The same samples give the same bytes."""
    samples = _with_anchors(samples) if has_starter else samples
    planes = np.ascontiguousarray(samples["planes"].T)
    y = signs(samples)
    loss = exponential_loss(
        y, Ensemble(STARTER_MODEL.trees, has_starter).vote_on(planes), samples["weight"]
    ).astype(float)
    # Samples are kept in proportion to their loss, so that few are spent on plain background.
    chance = np.minimum(_SAMPLES_PER_MEMBER * (0.5 * loss / loss.sum() + 0.5 / len(loss)), 0.8)
    shrinkage = _SHRINKAGE_PX + _SHRINKAGE_SHARE * loss.sum()

    def fit_member(seed: int) -> np.ndarray:
        rng = np.random.default_rng(seed)
        order = rng.random((_ROUNDS, trees.DEPTH, len(NAMES))).argsort()
        candidates = np.ascontiguousarray(order[..., :_FEATURES_TRIED])
        kept = np.flatnonzero(rng.random(len(loss)) < chance)
        weights = loss[kept] / chance[kept]
        return trees.grow(
            planes.take(kept, axis=1), y[kept] > 0, weights, candidates, _RATE, shrinkage
        )

    return Ensemble(np.stack(in_threads(fit_member, range(MEMBERS))), has_starter)


def warm_up() -> None:
    """Compile the loops, or load them from the cache, before the first stroke needs them."""
    samples = np.ones(8, SAMPLE)
    fit_ensemble(samples).vote_on(samples["planes"].T)
