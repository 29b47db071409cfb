"""The features and ensembles of the first release.

Its stored versions and its packs cannot be recomputed, so they go on answering through this
module. Nothing here may change what it computes, and `starter-1.onnx` must stay as it is.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from drusenstudio.fundus.illumination import level
from drusenstudio.fundus.landmarks import find_landmarks
from drusenstudio.fundus.network import network_input, run_network
from drusenstudio.labels import Mark
from drusenstudio.learning import trees
from drusenstudio.learning.retina import Retina
from drusenstudio.parallel import in_threads
from drusenstudio.texture import vocabulary
from drusenstudio.texture.vocabulary import LOGIT_STEP, Named

FEATURE_SET = "planes-1"
NETWORKS = ("starter-1", "landmarks")
PACK_VOCABULARY = "cb93639a6b580fd1721b0ff95815bb688cb54d9af6d17d69c6ea586c64849450"
"""What a pack of format 1 calls this feature set."""

NAMES = (
    *("starter model", "starter model, nearby peak", "starter model, surroundings"),
    *("glistening", "glistening, nearby peak", "glistening, surroundings"),
    *("sheen", "sheen, surroundings"),
    *("distance from disc", "distance from fovea", "distance from rim"),
    *vocabulary.NAMES,
)
SAMPLE = np.dtype([("weight", "<f4"), ("mark", "u1"), ("planes", "u1", len(NAMES))])

_MEMBERS, _ROUNDS, _FEATURES_TRIED, _RATE = 4, 48, 10, 0.11
_REPLAYED, _SAMPLES_PER_MEMBER = 7000, 5000
_CANDIDATE_LEVEL = 112  # from this value of the starter's plane, an unpainted pixel may be a druse
_STARTER_VOTES = np.clip((np.arange(256, dtype=np.float32) - 128) * (LOGIT_STEP / 2), -2.5, 2.5)


def compute_planes(retina: Retina) -> np.ndarray:
    """Uint8 (len(NAMES), rows, cols) at the working scale."""
    picture, inside = retina.picture, retina.inside
    corrected = network_input(level(picture, inside), inside)
    groups = [
        vocabulary.local_planes(picture, corrected[:3]),
        vocabulary.regional_planes(corrected[1]),
        _starter_planes(run_network("starter-1", corrected)),
        _place_planes(retina),
    ]
    return vocabulary.stack_planes(NAMES, groups, inside.shape)


def _starter_planes(logits: np.ndarray) -> Named:
    for name, logit in zip(("starter model", "glistening", "sheen"), logits, strict=True):
        yield from (one for one in vocabulary.logit_planes(name, logit) if one[0] in NAMES)


def _place_planes(retina: Retina) -> Named:
    landmarks, shape = find_landmarks(retina.picture, retina.inside), retina.inside.shape
    yield "distance from rim", vocabulary.rim_plane(retina.inside)
    for name, spot in (("disc", landmarks.disc), ("fovea", landmarks.fovea)):
        full_px = 4 * spot.radius_px if spot and name == "disc" else 700
        point = (spot.row, spot.col) if spot else None
        yield f"distance from {name}", vocabulary.distance_plane(shape, point, full_px)


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Four members, each the first starter model's vote plus its own trees."""

    trees: np.ndarray
    feature_set = FEATURE_SET

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Ensemble":
        """Raises ValueError for bytes that are no such ensemble."""
        return cls(trees.from_bytes(stored, len(NAMES)).reshape(_MEMBERS, -1))

    def to_bytes(self) -> bytes:
        return self.trees.tobytes()

    def vote_on(self, planes: np.ndarray, member: int | None = None) -> np.ndarray:
        flat = np.ascontiguousarray(planes).reshape(len(planes), -1)
        total = cv2.LUT(flat[0][None], _STARTER_VOTES)[0]
        if member is None:
            trees.add_votes(total, flat, self.trees.ravel(), 1 / _MEMBERS)
        else:
            trees.add_votes(total, flat, self.trees[member], 1)
        return total.reshape(planes.shape[1:])

    def vote(self, retina: Retina) -> np.ndarray:
        return self.vote_on(retina.get(compute_planes))

    def member_votes(self, retina: Retina) -> list[np.ndarray]:
        return [self.vote_on(retina.get(compute_planes), member) for member in range(_MEMBERS)]


def bytes_to_replay(photographs: int) -> int:
    """How much of each photograph's stored samples a fit reads."""
    return max(_REPLAYED // photographs, 2) * SAMPLE.itemsize


def are_sound(stored: bytes) -> bool:
    """Whether stored samples hold only marks and weights that could have been drawn."""
    samples = np.frombuffer(stored, SAMPLE)
    weights = samples["weight"]
    return bool(((samples["mark"] <= Mark.BACKGROUND) & (weights > 0) & (weights < 1e9)).all())


def fit_ensemble(stores: Sequence[bytes]) -> Ensemble:
    """Boost on several photographs' stored samples, as the first release did."""
    parts = [np.frombuffer(bytearray(store), SAMPLE) for store in sorted(stores)]
    for part in parts:
        part["weight"] /= len(part)
    samples = _with_anchors(np.concatenate(parts))
    planes = np.ascontiguousarray(samples["planes"].T)
    positive = samples["mark"] == Mark.LESION
    loss = samples["weight"] * np.exp(np.where(positive, -1.0, 1.0) * _STARTER_VOTES[planes[0]])
    chance = np.minimum(_SAMPLES_PER_MEMBER * (0.5 * loss / loss.sum() + 0.5 / len(loss)), 0.8)

    def fit_member(seed: int) -> np.ndarray:
        rng = np.random.default_rng(seed)
        order = rng.random((_ROUNDS, trees.DEPTH, len(NAMES))).argsort()
        kept = np.flatnonzero(rng.random(len(loss)) < chance)
        return trees.grow(
            planes.take(kept, axis=1),
            positive[kept],
            loss[kept] / chance[kept],
            order[..., :_FEATURES_TRIED],
            _RATE,
            shrinkage=30 + 0.02 * loss.sum(),
        )

    return Ensemble(np.stack(in_threads(fit_member, range(_MEMBERS))))


def _with_anchors(samples: np.ndarray) -> np.ndarray:
    """Enter each unpainted candidate as both classes, so that it resists change either way."""
    starter = samples["planes"][:, 0]
    anchored = (samples["mark"] == Mark.UNPAINTED) & (starter >= _CANDIDATE_LEVEL)
    share = (np.tanh(_STARTER_VOTES[starter[anchored]]) + 1) / 2
    above, below = samples[anchored], samples[anchored]
    above["mark"] = Mark.LESION
    above["weight"] *= share
    below["weight"] *= 1 - share
    return np.concatenate([samples[~anchored], above, below])
