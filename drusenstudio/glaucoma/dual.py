"""The SVM+ dual, equation (6) of Duan et al. (2014), with an optional slack for each sample.

A slack that costs theta times C adds the box alpha_i <= theta C d_i. At theta = inf this is the paper.
"""

import math
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from drusenstudio.errors import DrusenStudioError
from drusenstudio.glaucoma import active_set


class NotConvergedError(DrusenStudioError):
    """No solver reached the optimum, so there is no answer."""


@dataclass(frozen=True, eq=False)
class Solution:
    """The decision function is sum(alpha * y * kernel) + intercept."""

    alpha: np.ndarray
    intercept: float
    objective: float


def class_weights(y: np.ndarray) -> np.ndarray:
    """d: one over the size of each sample's class, for y of 1 and -1."""
    return np.where(y > 0, 1 / np.sum(y > 0), 1 / np.sum(y < 0))


def _centred(residuals: np.ndarray, d: np.ndarray) -> np.ndarray:
    """Shifted so that r'd is zero. That changes nothing, since sum(alpha + beta - C d) is zero."""
    return residuals - d @ residuals / d.sum()


def dual_objective(q: np.ndarray, alpha: np.ndarray, imbalance: float, lam: float) -> float:
    """Equation (6). `imbalance` is r'(alpha + beta - C d), which is lam times the u of (4)."""
    return float(alpha @ q @ alpha / 2 - alpha.sum() + imbalance**2 / (2 * lam))


class Dual:
    """One training set's dual. Each solve starts from the one before, so walk a grid in order."""

    def __init__(
        self, kernel: np.ndarray, y: np.ndarray, residuals: np.ndarray, theta: float
    ) -> None:
        self._given = kernel, y, residuals
        self._theta, self._d = theta, class_weights(y)
        self._q = np.pad(kernel * np.outer(y, y), (0, 2))
        # The slack (4) is linear in r, so only the two extreme residuals can bind its sign.
        centred = _centred(residuals, self._d)
        self._span = max(float(np.abs(centred).max()), 1e-6)
        a = np.r_[centred, centred.min(), centred.max()] / self._span
        self._border = np.array([np.r_[y, 0, 0], np.ones(len(a)), a], float)
        self._restart()

    def _restart(self) -> None:
        size, y = len(self._q), self._border[0]
        self._factor, self._solved = np.zeros((size, size)), np.zeros((3, size))
        self._free, self._count = np.zeros(size, np.int64), 0
        self._c, self._z = 1.0, np.zeros(size)
        self._z[-1] = 2
        for variable in (size - 1, int(np.argmax(y))):
            active_set.release(
                self._q, self._border, self._factor, self._solved, self._free, self._count, variable
            )
            self._count += 1

    def solve(self, c: float, lam: float) -> Solution:
        """The optimum. If the active set cannot certify it, the reference solver takes over."""
        for _ in ("warm", "cold"):
            with suppress(np.linalg.LinAlgError):
                if solution := self._improve(c, lam):
                    return solution
            self._restart()
        return solve_reference(*self._given, c, lam, self._theta)

    def _improve(self, c: float, lam: float) -> Solution | None:
        upper = np.r_[self._theta * c * self._d, np.inf, np.inf]
        self._z = z = np.minimum(self._z * (c / self._c), upper)
        self._c, curvature = c, self._span**2 / lam
        # The second term is the gradient's own rounding error.
        tolerance = 1e-9 * min(c, 1) + 1e-14 * (1 + c) + 4e-15 * c * curvature
        self._count, intercept, breach = active_set.solve(
            self._q,
            self._border,
            upper,
            curvature,
            tolerance,
            z,
            self._factor,
            self._solved,
            self._free,
            self._count,
        )
        balance, total, imbalance = self._border @ z
        if not (breach <= tolerance and max(abs(balance), abs(total - 2 * c)) <= 1e-7 * c):
            return None
        alpha = z[:-2].copy()
        return Solution(
            alpha, intercept, dual_objective(self._q[:-2, :-2], alpha, imbalance * self._span, lam)
        )


def solve_reference(
    kernel: np.ndarray,
    y: np.ndarray,
    residuals: np.ndarray,
    c: float,
    lam: float,
    theta: float = math.inf,
) -> Solution:
    """Equation (6) as printed, in 2n variables, by cvxopt at tight tolerances."""
    from cvxopt import matrix, solvers, spmatrix

    n, d = len(y), class_weights(y)
    r = np.tile(_centred(residuals, d), 2)
    q = kernel * np.outer(y, y)
    # The variables are (alpha, beta) / C, which keeps them of one size over the whole grid.
    quadratic = c * (np.pad(q, (0, n)) + np.outer(r, r) / lam)
    linear = -np.r_[np.ones(n), np.zeros(n)]
    boxed = n if math.isfinite(theta) else 0
    signs = spmatrix(
        [-1.0] * 2 * n + [1.0] * boxed, range(2 * n + boxed), [*range(2 * n), *range(boxed)]
    )
    limits = np.r_[np.zeros(2 * n), theta * d[:boxed]]
    equalities = np.array([np.r_[y, np.zeros(n)], np.ones(2 * n)], float)
    result = solvers.qp(
        *(
            matrix(quadratic),
            matrix(linear),
            signs,
            matrix(limits),
            matrix(equalities),
            matrix([0.0, 2.0]),
        ),
        options={
            "show_progress": False,
            "abstol": 0.0,
            "reltol": 1e-7,
            "feastol": 1e-6,
            "maxiters": 60,
        },
    )
    if result["status"] != "optimal":
        raise NotConvergedError(
            f"SVM+ did not converge at C={c:g}, lambda={lam:g}, theta={theta:g}"
        )
    z = c * np.array(result["x"]).ravel()
    return Solution(z[:n], result["y"][0], dual_objective(q, z[:n], r @ z, lam))
