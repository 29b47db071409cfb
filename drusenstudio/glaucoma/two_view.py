"""The paper's two-view baselines: kernel CCA, and SVM-2K (Farquhar et al. 2006)."""

import numpy as np
from scipy.linalg import eigh

from drusenstudio.glaucoma.active_set import compiled
from drusenstudio.glaucoma.dual import NotConvergedError, class_weights

_COMPONENTS = 100
_CANONICAL_PAIRS = 20
_RIDGE = 0.1  # of the largest eigenvalue; with none, any two views correlate perfectly
EPSILON = 0.01  # how far the two views' decisions may differ at no cost
_PENALTY = 0.05  # on each view's sum of weights, which must end at zero
_MOST_SWEEPS = 30_000


def _centred(kernel: np.ndarray) -> np.ndarray:
    return kernel - kernel.mean(axis=0) - kernel.mean(axis=1, keepdims=True) + kernel.mean()


def kcca_directions(kernel: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Kernel CCA's weights, (n, pairs), that project the first view onto the common space."""

    def whitened(k: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        largest = max(len(k) - _COMPONENTS, 0), len(k) - 1
        values, vectors = eigh(_centred(k), subset_by_index=largest)
        values = np.maximum(values, 1e-9)
        damped = values + _RIDGE * values[-1]
        weights = vectors / np.sqrt(values * damped) * (values > 1e-9)
        return vectors * np.sqrt(values / damped), weights

    (scores, weights), (other_scores, _) = whitened(kernel), whitened(other)
    return weights @ np.linalg.svd(scores.T @ other_scores)[0][:, :_CANONICAL_PAIRS]


def svm_2k(kernel: np.ndarray, other: np.ndarray, y: np.ndarray, c: float) -> np.ndarray:
    """Fit SVM-2K by coordinate descent on its dual, and return the first view's kernel weights.

    Each sample has an alpha for each view's hinge loss, and a beta for their disagreement. The
    views' weights are y * alpha - beta and y * alpha + beta. Both hinge losses are class-balanced
    as in (1), and disagreement costs C times their mean weight.
    """
    # With weights that sum to zero, centring changes only the intercept, and it speeds the descent.
    kernels = np.array([_centred(kernel), _centred(other)]) + _PENALTY
    upper = c * class_weights(y)
    alphas, beta = np.array([upper, upper]) / max(c, 1), np.zeros(len(y))
    decisions = (kernels @ (y * alphas)[..., None])[..., 0]
    for sweep in range(_MOST_SWEEPS):
        change = _sweep(kernels, y, upper, 2 * c / len(y), alphas, beta, decisions, sweep)
        # The intercepts are the multipliers of the two sums, in an augmented Lagrangian.
        shifts = _PENALTY * (alphas @ y + np.array([-1, 1]) * beta.sum())
        decisions += shifts[:, None]
        if max(change, *np.abs(shifts)) < 1e-4 * min(c, 1):
            return y * alphas[0] - beta
    raise NotConvergedError(f"SVM-2K did not converge at C={c:g}")


@compiled
def _sweep(
    kernels: np.ndarray,
    y: np.ndarray,
    upper: np.ndarray,
    most_beta: float,
    alphas: np.ndarray,
    beta: np.ndarray,
    decisions: np.ndarray,
    seed: int,
) -> float:
    """Improve each sample's three variables in place. Returns the largest change in a decision."""
    a, b, largest = alphas[0], alphas[1], 0.0
    np.random.seed(seed)
    for i in np.random.permutation(len(y)):
        ka, kb, fa, fb = kernels[0, i, i], kernels[1, i, i], decisions[0, i], decisions[1, i]
        for _ in range(3):
            new_a = min(max(a[i] + (1 - y[i] * fa) / ka, 0.0), upper[i])
            new_b = min(max(b[i] + (1 - y[i] * fb) / kb, 0.0), upper[i])
            fa += ka * y[i] * (new_a - a[i])
            fb += kb * y[i] * (new_b - b[i])
            free = beta[i] + (fa - fb) / (ka + kb)
            sign, size = np.sign(free), min(max(abs(free) - EPSILON / (ka + kb), 0.0), most_beta)
            fa -= ka * (sign * size - beta[i])
            fb += kb * (sign * size - beta[i])
            # Beta has a cost, so it hands the alphas as much as they can carry. No weight changes.
            way = y[i] * sign
            room = min(new_a, upper[i] - new_b) if way > 0 else min(upper[i] - new_a, new_b)
            handed = min(size, room)
            a[i], b[i], beta[i] = new_a - way * handed, new_b + way * handed, sign * (size - handed)
        for view, change in enumerate((fa - decisions[0, i], fb - decisions[1, i])):
            if change:
                largest = max(largest, abs(change))
                step, row, moved = change / kernels[view, i, i], kernels[view, i], decisions[view]
                for j in range(len(y)):
                    moved[j] += step * row[j]
    return largest
