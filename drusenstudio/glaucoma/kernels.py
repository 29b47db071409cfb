"""The paper's RBF kernel, and the scaling that comes before it."""

from dataclasses import dataclass

import numpy as np

_FURTHEST_SD = 4.0  # beyond this an RBF machine would fall back to its intercept


def default_gamma(x: np.ndarray) -> float:
    """The paper's gamma, 1 / A, where A is the mean squared distance between two different rows."""
    mean_squared_distance = 2 * float(x.var(axis=0, ddof=1).sum())
    return 1 / mean_squared_distance if mean_squared_distance > 0 else 1.0


def rbf(a: np.ndarray, b: np.ndarray, gamma: float) -> np.ndarray:
    """The Gaussian kernel between each row of `a` and each row of `b`."""
    centre = b.mean(axis=0)  # so that large offsets cost no precision
    a, b = a - centre, b - centre
    squared = (a**2).sum(axis=1)[:, None] + (b**2).sum(axis=1) - 2 * a @ b.T
    return np.exp(-gamma * np.maximum(squared, 0))


@dataclass(frozen=True, eq=False)
class Scaler:
    """Standardises columns, clips them at four deviations, and weights them.

    A missing value becomes the column's mean.
    """

    mean: np.ndarray
    spread: np.ndarray
    weights: np.ndarray

    @classmethod
    def fit(cls, x: np.ndarray, weights: np.ndarray | float = 1.0) -> "Scaler":
        """Take each column's mean and spread from `x`. A constant column gets no weight."""
        known = np.ma.masked_invalid(x)
        mean, spread = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
        varies = spread > 1e-12
        return cls(mean, np.where(varies, spread, 1), varies * weights)

    def __call__(self, x: np.ndarray) -> np.ndarray:
        standard = np.nan_to_num((x - self.mean) / self.spread)
        return np.clip(standard, -_FURTHEST_SD, _FURTHEST_SD) * self.weights
