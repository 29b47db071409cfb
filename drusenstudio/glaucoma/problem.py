"""A cohort as arrays, its splits by subject, and one training set made ready for the methods."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC

from drusenstudio.glaucoma.dual import class_weights
from drusenstudio.glaucoma.features import Weighting
from drusenstudio.glaucoma.kernels import Scaler, default_gamma, rbf

GRID = tuple(10.0**power for power in range(-4, 5))
FOLDS = 5


@dataclass(frozen=True, eq=False)
class CohortArrays:
    """A cohort as the methods take it, with one row for each photograph.

    `y` is 1 for glaucoma and -1 for none. `privileged` is NaN where it is missing.
    """

    features: np.ndarray
    y: np.ndarray
    subjects: np.ndarray
    privileged: np.ndarray
    weighting: Weighting

    @property
    def has_privileged(self) -> bool:
        return self.privileged.shape[1] > 0

    def take(self, rows: np.ndarray) -> "CohortArrays":
        """The cohort with only these rows."""
        columns = ("features", "y", "subjects", "privileged")
        return replace(self, **{name: getattr(self, name)[rows] for name in columns})

    def subject_labels(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's subject as a number from 0, and for each subject whether an eye has glaucoma."""
        _, numbers = np.unique(self.subjects, return_inverse=True)
        return numbers, np.bincount(numbers, self.y > 0) > 0

    def splits(self, count: int, seed: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield `count` stratified (training rows, test rows). A subject's rows stay together."""
        numbers, ill = self.subject_labels()
        for _, test in StratifiedKFold(count, shuffle=True, random_state=seed).split(ill, ill):
            held_out = np.isin(numbers, test)
            yield np.flatnonzero(~held_out), np.flatnonzero(held_out)


def balanced_svm(kernel: np.ndarray, y: np.ndarray, c: float) -> tuple[np.ndarray, float]:
    """Fit the SVM of equations (1) and (2), with LIBSVM.

    Returns a weight for each column of the kernel, and the intercept.
    """
    svm = SVC(C=c, kernel="precomputed", tol=1e-4 * min(c, 1)).fit(kernel, y, class_weights(y))
    weights = np.zeros(len(y))
    weights[svm.support_] = svm.dual_coef_[0]
    return weights, float(svm.intercept_[0])


def residual(y: np.ndarray, decision: np.ndarray) -> np.ndarray:
    """Equation (3): how far each row's decision falls short of the margin."""
    return 1 - y * decision


def _own_kernel(x: np.ndarray) -> np.ndarray:
    """The RBF kernel of standardised rows, at the paper's width."""
    x = Scaler.fit(x)(x)
    return rbf(x, x, default_gamma(x))


class Privileged:
    """The SVM on privileged data. It sees each subject's record once, however many photographs."""

    def __init__(self, cohort: CohortArrays) -> None:
        self._y, self._known = cohort.y, np.isfinite(cohort.privileged).any(axis=1)
        known = cohort.take(np.flatnonzero(self._known))
        # Rows with the same subject, label and values are one record. NaN would never equal NaN.
        subjects, values = known.subject_labels()[0], np.nan_to_num(known.privileged, nan=np.inf)
        keys = np.c_[subjects, known.y, values]
        _, first, self._record = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        self._records = known.take(first)
        self._kernel = _own_kernel(self._records.privileged)

    def held_out_decisions(self, c: float) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield each fold's test records, with the decisions of an SVM trained on the others."""
        fewest = int(np.bincount(self._records.subject_labels()[1]).min())
        for train, test in self._records.splits(min(FOLDS, fewest), 0):
            weights, intercept = balanced_svm(
                self._kernel[np.ix_(train, train)], self._records.y[train], c
            )
            yield test, self._kernel[np.ix_(test, train)] @ weights + intercept

    def auc(self, c: float) -> float:
        """The cross-validated AUC of the privileged data alone, at this C."""
        folds = self.held_out_decisions(c)
        return float(
            np.mean([roc_auc_score(self._records.y[test], found) for test, found in folds])
        )

    def best_c(self) -> float:
        """The largest C whose AUC is within 0.002 of the best.

        A far smaller C may rank as well, but would give every residual as 1.
        """
        aucs = np.array([self.auc(c) for c in GRID])
        return GRID[np.flatnonzero(aucs >= aucs.max() - 0.002)[-1]]

    def residuals(self, c: float, cross_fitted: bool) -> np.ndarray:
        """Each photograph's residual under the SVM on privileged data.

        With `cross_fitted`, it comes from folds that did not train on that subject. A subject with
        no privileged data gets the mean of their class.
        """
        decisions = np.empty(len(self._kernel))
        if cross_fitted:
            for test, found in self.held_out_decisions(c):
                decisions[test] = found
        else:
            weights, intercept = balanced_svm(self._kernel, self._records.y, c)
            decisions = self._kernel @ weights + intercept
        found = residual(self._records.y, decisions)
        residuals = np.where(
            self._y > 0, found[self._records.y > 0].mean(), found[self._records.y < 0].mean()
        )
        residuals[self._known] = found[self._record]
        return residuals


class Problem:
    """A training set made ready for the methods: its scaling, its kernel and its privileged SVM.

    All of those come from the training set alone. `new_kernel` compares the features to be scored
    with it.
    """

    def __init__(
        self, train: CohortArrays, new_features: np.ndarray, privileged_c: Callable[[], float]
    ) -> None:
        self.train, self.y, self.privileged_c = train, train.y, privileged_c
        self.scaler = Scaler.fit(train.features, train.weighting.weights)
        self.x = self.scaler(train.features)
        self.gamma = default_gamma(self.x) / train.weighting.width
        self.kernel = rbf(self.x, self.x, self.gamma)
        self.new_kernel = rbf(self.scaler(new_features), self.x, self.gamma)

    @cached_property
    def privileged(self) -> Privileged:
        """The SVM on the privileged data, which gives SVM+ its residuals."""
        return Privileged(self.train)

    @cached_property
    def privileged_kernel(self) -> np.ndarray:
        """The second view of KCCA and SVM-2K."""
        return _own_kernel(self.train.privileged)
