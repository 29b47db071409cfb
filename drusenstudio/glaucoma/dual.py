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
    """The solver did not reach the optimum, so there is no answer."""


@dataclass(frozen=True, eq=False)
class Solution:
    """An optimum of the dual. Its decision function is sum(alpha * y * kernel) + intercept."""

    alpha: np.ndarray
    intercept: float
    objective: float


def class_weights(y: np.ndarray) -> np.ndarray:
    """The paper's d: one over the size of each row's class, for y of 1 and -1."""
    return np.where(y > 0, 1 / np.sum(y > 0), 1 / np.sum(y < 0))


def centred_residuals(residuals: np.ndarray, d: np.ndarray) -> np.ndarray:
    """Shift the residuals r so that r'd is zero.

    The optimum stays the same, since sum(alpha + beta - C d) is zero.
    """
    return residuals - d @ residuals / d.sum()


def dual_objective(q: np.ndarray, alpha: np.ndarray, imbalance: float, lam: float) -> float:
    """The value of equation (6).

    `imbalance` is r'(alpha + beta - C d), which is lam times the u of (4).
    """
    return float(alpha @ q @ alpha / 2 - alpha.sum() + imbalance**2 / (2 * lam))


class Dual:
    """Solves one training set's dual at any C and lambda.

    Each solve starts from the one before, so it is quickest to walk a grid from neighbour to
    neighbour.
    """

    def __init__(
        self, kernel: np.ndarray, y: np.ndarray, residuals: np.ndarray, theta: float
    ) -> None:
        self._theta, self._d = theta, class_weights(y)
        self._q = np.pad(kernel * np.outer(y, y), (0, 2))
        # The slack (4) is linear in r, so only the two extreme residuals can bind its sign.
        centred = centred_residuals(residuals, self._d)
        self._span = max(float(np.abs(centred).max()), 1e-6)
        a = np.r_[centred, centred.min(), centred.max()] / self._span
        self._border = np.array([np.r_[y, 0, 0], np.ones(len(a)), a], float)
        self._restart()

    def _restart(self) -> None:
        """Go back to a feasible point in which every alpha is zero."""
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
        """Find the optimum at one C and lambda. Raises NotConvergedError if it is not certified."""
        with suppress(np.linalg.LinAlgError):
            if solution := self._improve(c, lam):
                return solution
        # A small lambda makes the penalty so steep that a long step loses precision. So start
        # again where the penalty is gentle, and come down tenfold at a time.
        self._restart()
        steps = max(0, math.ceil(math.log10(self._span**2 / lam)))
        with suppress(np.linalg.LinAlgError):
            for power in range(steps, 0, -1):
                self._improve(c, lam * 10.0**power)
            if solution := self._improve(c, lam):
                return solution
        self._restart()
        raise NotConvergedError(
            f"SVM+ did not converge at C={c:g}, lambda={lam:g}, theta={self._theta:g}"
        )

    def _improve(self, c: float, lam: float) -> Solution | None:
        """Move from the last point to the optimum. Returns None if the result fails its checks."""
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
        feasible = max(abs(balance), abs(total - 2 * c)) <= 1e-7 * c
        if not (feasible and breach <= tolerance):
            return None
        alpha = z[:-2].copy()
        return Solution(
            alpha, intercept, dual_objective(self._q[:-2, :-2], alpha, imbalance * self._span, lam)
        )
