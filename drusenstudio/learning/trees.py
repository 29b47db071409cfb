"""Compiled loops that grow and apply oblivious trees.

An oblivious tree asks the same four questions on every path, so applying it takes no branch.
Leaf number bit k is set where plane `features[k]` exceeds `thresholds[k]`.
"""

import numpy as np
from numba import njit

from drusenstudio.parallel import cores, in_threads

DEPTH = 4
LEAVES = 2**DEPTH
_BIN_WIDTH = 4
_BINS = 256 // _BIN_WIDTH
_BLOCK = 2048  # pixels whose running sum stays in the first-level cache

TREE = np.dtype(
    [
        ("features", "u1", DEPTH),
        ("thresholds", "u1", DEPTH),
        ("leaves", "<f4", LEAVES),
        ("gains", "<f4", DEPTH),
    ]
)


def from_bytes(stored: bytes, features: int) -> np.ndarray:
    """Read trees, and raise ValueError if they are damaged, since the loops check no index."""
    found = np.frombuffer(stored, TREE)
    if (found["features"] >= features).any() or not np.isfinite(found["leaves"]).all():
        raise ValueError("the ensemble is damaged")
    return found


def grow(
    planes: np.ndarray,
    positive: np.ndarray,
    loss: np.ndarray,
    candidates: np.ndarray,
    rate: float,
    shrinkage: float,
) -> np.ndarray:
    """Trees of dtype TREE that lower each sample's `loss`. See `boost` for the arguments."""
    grown = np.empty(len(candidates), TREE)
    grown["features"], grown["thresholds"], grown["leaves"], grown["gains"] = boost(
        planes,
        positive.view(np.uint8),
        loss.astype(np.float32),
        np.ascontiguousarray(candidates),
        rate,
        float(shrinkage),
    )
    return grown


def add_votes(total: np.ndarray, planes: np.ndarray, trees: np.ndarray, share: float) -> None:
    """Add a share of the trees' votes on uint8 `planes` (features, n) to float32 `total` (n,)."""
    parts = (
        trees["features"].copy(),
        trees["thresholds"].copy(),
        trees["leaves"] * np.float32(share),
    )
    step = max(-(-len(total) // cores()), 2**16)
    in_threads(
        lambda start: add_trees(total[start : start + step], planes, start, *parts),
        range(0, len(total), step),
    )


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _best_cut(histogram: np.ndarray, nodes: int, shrinkage: float) -> tuple[float, int]:
    """The bin to cut after, by the second-order fall in loss summed over the nodes."""
    gains = np.zeros(_BINS, np.float32)
    below = np.empty((2, _BINS), np.float32)
    for node in range(nodes):
        negative = positive = np.float32(0)
        for cut in range(_BINS):
            negative += histogram[(node * _BINS + cut) * 2]
            positive += histogram[(node * _BINS + cut) * 2 + 1]
            below[0, cut], below[1, cut] = positive - negative, positive + negative
        for cut in range(_BINS):
            pull, mass = below[0, cut], below[1, cut]
            other_pull, other_mass = positive - negative - pull, positive + negative - mass
            gains[cut] += pull * pull / (mass + np.float32(shrinkage))
            gains[cut] += other_pull * other_pull / (other_mass + np.float32(shrinkage))
    best = int(np.argmax(gains))
    return float(gains[best]), best


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def boost(
    planes: np.ndarray,
    positive: np.ndarray,
    weights: np.ndarray,
    candidates: np.ndarray,
    rate: float,
    shrinkage: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Minimise equation (4) by Newton steps, one tree a step.

    `planes` is uint8 (features, n) and `positive` uint8 (n,). `weights` starts as each sample's
    loss, and is overwritten. `candidates` (trees, DEPTH, k) lists the features open to each
    question. Returns features, thresholds, leaves, and each question's gain.
    """
    trees, n = len(candidates), len(positive)
    codes = np.empty_like(planes)
    for feature in range(len(planes)):
        for i in range(n):
            codes[feature, i] = planes[feature, i] // _BIN_WIDTH * 2 + positive[i]
    features = np.empty((trees, DEPTH), np.uint8)
    thresholds = np.empty((trees, DEPTH), np.uint8)
    leaves = np.empty((trees, LEAVES), np.float32)
    gains = np.empty((trees, DEPTH), np.float32)
    histogram = np.empty(LEAVES * _BINS, np.float32)
    offsets = np.empty(n, np.uint16)
    for tree in range(trees):
        offsets[:] = 0
        before = 0.0
        for level in range(DEPTH):
            best_gain, best_feature, best_cut = -1.0, 0, 0
            for feature in candidates[tree, level]:
                histogram[: 2 * _BINS << level] = 0
                column = codes[feature]
                for i in range(n):
                    histogram[offsets[i] + column[i]] += weights[i]
                gain, cut = _best_cut(histogram, 1 << level, shrinkage)
                if gain > best_gain:
                    best_gain, best_feature, best_cut = gain, feature, cut
            threshold = (best_cut + 1) * _BIN_WIDTH - 1
            features[tree, level], thresholds[tree, level] = best_feature, threshold
            gains[tree, level] = max(best_gain - before, 0)
            before = best_gain
            column = planes[best_feature]
            for i in range(n):
                offsets[i] += (column[i] > threshold) * (2 * _BINS << level)
        mass = np.zeros((LEAVES, 2))
        for i in range(n):
            mass[offsets[i] // (2 * _BINS), positive[i]] += weights[i]
        step = rate * (mass[:, 1] - mass[:, 0]) / (mass[:, 1] + mass[:, 0] + shrinkage)
        leaves[tree] = step
        mass[:, 0], mass[:, 1] = np.exp(step), np.exp(-step)
        for i in range(n):
            weights[i] *= mass[offsets[i] // (2 * _BINS), positive[i]]
    return features, thresholds, leaves, gains


@njit(cache=True, nogil=True)
def _add_tree(
    total: np.ndarray,
    planes: np.ndarray,
    start: int,
    asks: np.ndarray,
    cuts: np.ndarray,
    leaves: np.ndarray,
) -> None:
    # Choosing among 16 scalars compiles to vector blends, several times quicker than a lookup.
    v0, v1, v2, v3, v4, v5, v6, v7 = leaves[:8]
    v8, v9, v10, v11, v12, v13, v14, v15 = leaves[8:]
    cut0, cut1, cut2, cut3 = cuts
    plane0, plane1 = planes[asks[0], start:], planes[asks[1], start:]
    plane2, plane3 = planes[asks[2], start:], planes[asks[3], start:]
    for i in range(len(total)):
        a, b, c, d = plane0[i] > cut0, plane1[i] > cut1, plane2[i] > cut2, plane3[i] > cut3
        first = _pick(b, _pick(a, v0, v1), _pick(a, v2, v3))
        second = _pick(b, _pick(a, v4, v5), _pick(a, v6, v7))
        third = _pick(b, _pick(a, v8, v9), _pick(a, v10, v11))
        fourth = _pick(b, _pick(a, v12, v13), _pick(a, v14, v15))
        total[i] += _pick(d, _pick(c, first, second), _pick(c, third, fourth))


@njit(cache=True, nogil=True)
def _pick(answer: bool, no: float, yes: float) -> float:
    return yes if answer else no


@njit(cache=True, nogil=True)
def add_trees(
    total: np.ndarray,
    planes: np.ndarray,
    start: int,
    features: np.ndarray,
    thresholds: np.ndarray,
    leaves: np.ndarray,
) -> None:
    """Add every tree's leaf to float32 `total`, for the columns of `planes` from `start` on."""
    for first in range(0, len(total), _BLOCK):
        block = total[first : first + _BLOCK]
        for tree in range(len(leaves)):
            _add_tree(block, planes, start + first, features[tree], thresholds[tree], leaves[tree])
