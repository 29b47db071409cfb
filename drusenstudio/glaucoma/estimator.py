"""SVM+ as a scikit-learn estimator."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from drusenstudio.glaucoma.dual import Dual
from drusenstudio.glaucoma.kernels import default_gamma, rbf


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
        """`residuals` is (3) for each row. Without it, the slack function is a constant."""
        x, labels = validate_data(self, X, y, dtype=float)
        self.classes_ = np.unique(labels)
        if len(self.classes_) != 2:
            raise ValueError(f"SVMPlus needs exactly two classes, not {len(self.classes_)}")
        self.gamma_ = default_gamma(x) if self.gamma is None else self.gamma
        if (
            not all(0 < value < np.inf for value in (self.C, self.lam, self.gamma_))
            or not self.theta > 0
        ):
            raise ValueError(
                "C, lam, gamma and theta must be positive, and only theta may be infinite"
            )
        r = (
            np.zeros(len(x))
            if residuals is None
            else check_array(residuals, ensure_2d=False, dtype=float).ravel()
        )
        if len(r) != len(x):
            raise ValueError(f"there are {len(r)} residuals for {len(x)} rows")
        signs = np.where(labels == self.classes_[1], 1.0, -1.0)
        solution = Dual(rbf(x, x, self.gamma_), signs, r, self.theta).solve(self.C, self.lam)
        self.support_ = np.flatnonzero(solution.alpha)
        self.support_vectors_ = x[self.support_]
        self.dual_coef_ = (solution.alpha * signs)[self.support_]
        self.intercept_, self.objective_ = solution.intercept, solution.objective
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        x = validate_data(self, X, dtype=float, reset=False)
        return rbf(x, self.support_vectors_, self.gamma_) @ self.dual_coef_ + self.intercept_

    def predict(self, X: ArrayLike) -> np.ndarray:
        positive = self.decision_function(X) > 0
        return self.classes_[positive.astype(int)]
