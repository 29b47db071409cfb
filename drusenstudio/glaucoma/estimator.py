"""SVM+ as a scikit-learn estimator."""

from collections.abc import Iterable, Iterator
from copy import copy
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from drusenstudio.glaucoma.dual import Dual, NotConvergedError
from drusenstudio.glaucoma.kernels import default_gamma, rbf

_BAD_SETTING = "C, lam, gamma and theta must be positive, and only theta may be infinite"


class SVMPlus(ClassifierMixin, BaseEstimator):
    """Equation (5): an RBF machine whose slack is a linear function of privileged residuals.

    `theta` prices an extra slack for each sample, at theta times C; `math.inf` is the paper's
    model. `gamma` defaults to the paper's 1 / A. Nothing is scaled. The later class is positive.
    """

    def __init__(
        self, C: float = 10.0, lam: float = 1.0, theta: float = 1.5, gamma: float | None = None
    ) -> None:
        self.C, self.lam, self.theta, self.gamma = C, lam, theta, gamma

    def fit(self, X: ArrayLike, y: ArrayLike, residuals: ArrayLike | None = None) -> Self:
        """Fit the machine to rows `X` with labels `y`.

        `residuals` has equation (3) for each row. Without it, the slack function is a constant.
        """
        return self._solve(*self._prepare(X, y, residuals))

    def path(
        self,
        X: ArrayLike,
        y: ArrayLike,
        residuals: ArrayLike | None,
        grid: Iterable[tuple[float, float]],
    ) -> Iterator[Self | None]:
        """Yield a fitted copy for each (C, lam) in `grid`, or None where it does not converge.

        Each fit starts from the one before, which is far quicker than calling `fit` for each.
        """
        prepared = copy(self)
        training_set = prepared._prepare(X, y, residuals)
        for c, lam in grid:
            machine = copy(prepared)
            machine.C, machine.lam = c, lam
            try:
                yield machine._solve(*training_set)
            except NotConvergedError:
                yield None

    def _prepare(
        self, X: ArrayLike, y: ArrayLike, residuals: ArrayLike | None
    ) -> tuple[np.ndarray, np.ndarray, Dual]:
        """Check a training set, and return its rows, its labels as 1 and -1, and its dual."""
        x, labels = validate_data(self, X, y, dtype=float)
        self.classes_ = np.unique(labels)
        if len(self.classes_) != 2:
            raise ValueError(f"SVMPlus needs exactly two classes, not {len(self.classes_)}")
        self.gamma_ = default_gamma(x) if self.gamma is None else self.gamma
        if not (0 < self.gamma_ < np.inf and self.theta > 0):
            raise ValueError(_BAD_SETTING)
        if residuals is None:
            residuals = np.zeros(len(x))
        r = check_array(residuals, ensure_2d=False, dtype=float).ravel()
        if len(r) != len(x):
            raise ValueError(f"there are {len(r)} residuals for {len(x)} rows")
        signs = np.where(labels == self.classes_[1], 1.0, -1.0)
        return x, signs, Dual(rbf(x, x, self.gamma_), signs, r, self.theta)

    def _solve(self, x: np.ndarray, signs: np.ndarray, dual: Dual) -> Self:
        """Solve the dual at this machine's C and lam, and set the fitted attributes."""
        if not (0 < self.C < np.inf and 0 < self.lam < np.inf):
            raise ValueError(_BAD_SETTING)
        solution = dual.solve(self.C, self.lam)
        self.support_ = np.flatnonzero(solution.alpha)
        self.support_vectors_ = x[self.support_]
        self.dual_coef_ = (solution.alpha * signs)[self.support_]
        self.intercept_, self.objective_ = solution.intercept, solution.objective
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Each row's score, which is positive for the later of the two classes."""
        check_is_fitted(self)
        x = validate_data(self, X, dtype=float, reset=False)
        return rbf(x, self.support_vectors_, self.gamma_) @ self.dual_coef_ + self.intercept_

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Each row's class."""
        positive = self.decision_function(X) > 0
        return self.classes_[positive.astype(int)]
