"""The paper's two-view baselines: kernel CCA, and SVM-2K (Farquhar et al. 2006)."""

from collections.abc import Callable
from typing import Any

import numpy as np
from cvxopt import matrix, solvers, spmatrix
from scipy.linalg import block_diag, cho_factor, cho_solve, eigh

from drusenstudio.glaucoma.dual import NotConvergedError, class_weights

_COMPONENTS = 100
_CANONICAL_PAIRS = 20
_RIDGE = 0.1  # of the largest eigenvalue; with none, any two views correlate perfectly
EPSILON = 0.01  # how far the two views' decisions may differ at no cost


def kcca_directions(kernel: np.ndarray, other: np.ndarray) -> np.ndarray:
    """(n, pairs) weights that project the first view's kernel rows onto the common space."""

    def whitened(k: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        centred = k - k.mean(axis=0) - k.mean(axis=1, keepdims=True) + k.mean()
        values, vectors = eigh(centred, subset_by_index=(max(len(k) - _COMPONENTS, 0), len(k) - 1))
        values = np.maximum(values, 1e-9)
        damped = values + _RIDGE * values[-1]
        return vectors * np.sqrt(values / damped), vectors / np.sqrt(values * damped) * (
            values > 1e-9
        )

    (scores, weights), (other_scores, _) = whitened(kernel), whitened(other)
    return weights @ np.linalg.svd(scores.T @ other_scores)[0][:, :_CANONICAL_PAIRS]


def svm_2k(
    kernel: np.ndarray, other: np.ndarray, y: np.ndarray, c: float
) -> tuple[np.ndarray, float]:
    """The first view's kernel weights and intercept, from the SVM-2K dual by cvxopt.

    The variables are (alpha_A, alpha_B, beta+, beta-), in units of about C / n. Both hinge losses are
    class-balanced as in (1), and disagreement costs C times their mean weight.
    """
    n = len(y)
    unit = min(c / n, 0.3)  # past this, the solution stops growing with C
    kernels = block_diag(kernel, other) * unit
    upper = np.r_[np.tile(class_weights(y) * n, 2), np.full(2 * n, 2.0)] * (c / n / unit)

    def to_weights(x: np.ndarray) -> np.ndarray:
        a, b, plus, minus = x.reshape(4, n)
        return np.r_[y * a - plus + minus, y * b + plus - minus]

    def from_weights(g: np.ndarray) -> np.ndarray:
        a, b = g.reshape(2, n)
        return np.r_[y * a, y * b, b - a, a - b]

    def quadratic(x: Any, out: Any, alpha: float = 1.0, beta: float = 0.0) -> None:
        out[:] = matrix(alpha * from_weights(kernels @ to_weights(_flat(x))) + beta * _flat(out))

    sums = np.array([from_weights(np.repeat(side, n)) for side in np.eye(2)])

    def newton_system(scaling: dict[str, Any]) -> Callable[[Any, Any, Any], None]:
        """Solves cvxopt's 4n equations through the 2n kernel weights, which is far quicker."""
        d = _flat(scaling["d"]).reshape(2, -1)
        ease = 1 / ((d**-2).sum(axis=0) + 1e-6)  # damped; refinement makes up for it
        a, b, shared = ease[:n], ease[n : 2 * n], ease[2 * n :].reshape(2, n).sum(axis=0)
        blocks = np.array([[b + shared, shared], [shared, a + shared]]) / (a * b + (a + b) * shared)
        system = kernels.copy()
        system.reshape(2, n, 2, n)[:, np.arange(n), :, np.arange(n)] += blocks.transpose(2, 0, 1)
        factor = cho_factor(system, lower=True, overwrite_a=True, check_finite=False)

        def inverse(v: np.ndarray) -> np.ndarray:
            known = (blocks * to_weights(ease * v).reshape(2, n)).sum(axis=1).ravel()
            return ease * (v - from_weights(kernels @ cho_solve(factor, known, check_finite=False)))

        through = np.array([inverse(row) for row in sums])

        def solve(x: Any, multipliers: Any, z: Any) -> None:
            slack = _flat(z).reshape(2, -1)
            free = inverse(_flat(x) + slack[1] / d[1] ** 2 - slack[0] / d[0] ** 2)
            dual = np.linalg.solve(sums @ through.T, sums @ free - _flat(multipliers))
            step = free - dual @ through
            x[:], multipliers[:] = matrix(step), matrix(dual)
            z[:] = matrix(((np.array([-step, step]) - slack) / d).ravel())

        return solve

    box = spmatrix([-1.0] * 4 * n + [1.0] * 4 * n, range(8 * n), [*range(4 * n)] * 2)
    linear = np.repeat([-1, -1, EPSILON, EPSILON], n)
    result = solvers.qp(
        *(
            quadratic,
            matrix(linear),
            box,
            matrix(np.r_[np.zeros(4 * n), upper]),
            matrix(sums),
            matrix([0.0, 0.0]),
        ),
        kktsolver=newton_system,
        options={"show_progress": False, "refinement": 2, "feastol": 1e-5, "reltol": 1e-5},
    )
    if result["status"] != "optimal":
        raise NotConvergedError(f"SVM-2K did not converge at C={c:g}")
    return to_weights(_flat(result["x"]))[:n] * unit, result["y"][0]


def _flat(values: Any) -> np.ndarray:
    return np.array(values).ravel()
