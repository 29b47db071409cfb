"""The methods of the paper's Table 1, and the five-fold search of their settings."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata
from threadpoolctl import threadpool_limits

from drusenstudio.glaucoma.dual import NotConvergedError
from drusenstudio.glaucoma.estimator import SVMPlus
from drusenstudio.glaucoma.features import Weighting
from drusenstudio.glaucoma.kernels import default_gamma, rbf
from drusenstudio.glaucoma.problem import (
    FOLDS,
    GRID,
    CohortArrays,
    Privileged,
    Problem,
    balanced_svm,
)
from drusenstudio.glaucoma.two_view import kcca_directions, svm_2k
from drusenstudio.parallel import in_threads

THETAS = (1.1, 1.5, 2.5)
_WORTH_A_LARGER_THETA = 0.01  # in AUC: less than this is within the noise of a 243-point search


class Setting(NamedTuple):
    """One point of the search. Methods other than SVM+ use only `c`."""

    c: float
    lam: float = math.nan
    theta: float = 0.0


@dataclass(frozen=True, eq=False)
class Machine:
    """A trained classifier: its kernel weights and intercept, and its scores for the new features."""

    weights: np.ndarray
    intercept: float
    scores: np.ndarray

    @classmethod
    def standardised(
        cls, weights: np.ndarray, y: np.ndarray, kernel: np.ndarray, new_kernel: np.ndarray
    ) -> "Machine":
        """Make a machine from `weights`, rescaled so that the training classes average -1 and 1.

        At small C the raw scores are tiny and their offset arbitrary, so no threshold would carry
        from the folds to the final model.
        """
        fitted = kernel @ weights
        ill, healthy = fitted[y > 0].mean(), fitted[y < 0].mean()
        scale = 2 / (ill - healthy) if ill != healthy else 0.0
        weights, intercept = weights * abs(scale), -(ill + healthy) / 2 * abs(scale)
        return cls(weights, float(intercept), new_kernel @ weights + intercept)


def _svm_path(
    y: np.ndarray, kernel: np.ndarray, new: np.ndarray, settings: Sequence[Setting]
) -> Iterator[Machine]:
    for setting in settings:
        yield Machine.standardised(balanced_svm(kernel, y, setting.c)[0], y, kernel, new)


def _svm(problem: Problem, settings: Sequence[Setting]) -> Iterator[Machine]:
    return _svm_path(problem.y, problem.kernel, problem.new_kernel, settings)


def _kcca(problem: Problem, settings: Sequence[Setting]) -> Iterator[Machine]:
    directions = kcca_directions(problem.kernel, problem.privileged_kernel)
    x, new = problem.kernel @ directions, problem.new_kernel @ directions
    gamma = default_gamma(x)
    return _svm_path(problem.y, rbf(x, x, gamma), rbf(new, x, gamma), settings)


def _svm_2k(problem: Problem, settings: Sequence[Setting]) -> Iterator[Machine]:
    for setting in settings:
        try:
            weights = svm_2k(problem.kernel, problem.privileged_kernel, problem.y, setting.c)
        except NotConvergedError:  # the search passes over a setting whose scores are NaN
            weights = np.full(len(problem.y), np.nan)
        yield Machine.standardised(weights, problem.y, problem.kernel, problem.new_kernel)


def _svm_plus(
    problem: Problem, settings: Sequence[Setting], cross_fitted: bool = False
) -> Iterator[Machine]:
    residuals = problem.privileged.residuals(problem.privileged_c(), cross_fitted)
    for theta, same_theta in groupby(settings, lambda setting: setting.theta):
        grid = [(setting.c, setting.lam) for setting in same_theta]
        estimator = SVMPlus(theta=theta, gamma=problem.gamma)
        for fitted in estimator.path(problem.x, problem.y, residuals, grid):
            weights = np.zeros(len(problem.y))
            if fitted is None:  # the search passes over a setting whose scores are NaN
                weights[:] = np.nan
            else:
                weights[fitted.support_] = fitted.dual_coef_
            yield Machine.standardised(weights, problem.y, problem.kernel, problem.new_kernel)


def snake(*thetas: float) -> list[Setting]:
    """The 9 by 9 grid for each theta, in an order that keeps each point next to the one before."""
    settings = []
    for theta in thetas:
        for row, c in enumerate(GRID):
            lams = GRID if row % 2 else reversed(GRID)
            settings += [Setting(c, lam, theta) for lam in lams]
    return settings


class Method(NamedTuple):
    """One row of Table 1. `path` trains it at each of some settings, and `settings` are searched."""

    path: Callable[[Problem, Sequence[Setting]], Iterator[Machine]]
    settings: list[Setting]


_C_ONLY = [Setting(c) for c in GRID]
METHODS = {
    "SVM": Method(_svm, _C_ONLY),
    "KCCA": Method(_kcca, _C_ONLY),
    "SVM-2K": Method(_svm_2k, _C_ONLY),
    "SVM+": Method(_svm_plus, snake(*THETAS)),
    "SVM+ (printed)": Method(_svm_plus, snake(math.inf)),
    "SVM+ (cross-fitted)": Method(partial(_svm_plus, cross_fitted=True), snake(*THETAS)),
}


def auc(y: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The area under the ROC curve, along the last axis of `scores`."""
    ill, healthy = np.sum(y > 0), np.sum(y < 0)
    rank_sum = rankdata(scores, axis=-1)[..., y > 0].sum(axis=-1)
    pairs_in_order = rank_sum - ill * (ill + 1) / 2  # the Mann-Whitney statistic
    return pairs_in_order / (ill * healthy)


@dataclass(frozen=True, eq=False)
class Tuned:
    """A method's chosen setting, the training rows' held-out scores, and its refit on them all."""

    setting: Setting
    held_out: np.ndarray
    machine: Machine


def _merit(aucs: np.ndarray, settings: Sequence[Setting]) -> np.ndarray:
    """Each setting's mean over the folds of `aucs`, less what a larger theta must gain to be chosen.

    That is two standard errors of its gain. In a small cohort, one of so many settings wins by luck.
    """
    means, thetas = aucs.mean(axis=0), np.array([setting.theta for setting in settings])
    larger = thetas > thetas.min()
    best_at_least_theta = np.argmax(np.where(larger, -1, np.nan_to_num(means)))
    gains = aucs - aucs[:, [best_at_least_theta]]
    errors = gains.std(axis=0, ddof=1) / np.sqrt(len(aucs))
    return means - np.where(larger, np.maximum(_WORTH_A_LARGER_THETA, 2 * errors), 0)


class Search:
    """Chooses a method's setting by five-fold cross-validation on one training set.

    Every method sees the same folds. The final machine scores `new_features`.
    """

    def __init__(self, train: CohortArrays, new_features: np.ndarray) -> None:
        c = cache(lambda: Privileged(train).best_c())  # only SVM+ asks for it
        self.whole = Problem(train, new_features, c)
        self._folds = [
            (Problem(train.take(rows), train.features[test], c), test)
            for rows, test in train.splits(FOLDS, 0)
        ]

    def tune(self, method: Method, tick: Callable[[], None] = lambda: None) -> Tuned:
        """Find the setting with the best held-out AUC, and refit it on the whole training set.

        `tick` is called after each of the FOLDS * len(settings) fits, and may raise to cancel.
        """
        y = self.whole.y
        held_out = np.empty((len(method.settings), len(y)))

        def run(fold: tuple[Problem, np.ndarray]) -> np.ndarray:
            problem, test = fold
            for row, machine in zip(held_out, method.path(problem, method.settings), strict=True):
                row[test] = machine.scores
                tick()
            return auc(y[test], held_out[:, test])

        with threadpool_limits(1):
            merit = _merit(np.array(in_threads(run, self._folds)), method.settings)
        best_first = np.argsort(-merit, kind="stable")  # those that did not converge come last
        for best in best_first[: np.isfinite(merit).sum()]:
            (machine,) = method.path(self.whole, [method.settings[best]])
            if np.isfinite(machine.scores).all():
                return Tuned(method.settings[best], held_out[best], machine)
        raise NotConvergedError("no setting of the method converged on this cohort")


def best_weighted(cohort: CohortArrays, choices: Sequence[Weighting]) -> CohortArrays:
    """The cohort with the weighting under which a plain SVM cross-validates best.

    The first choice wins a tie. With no choices, the cohort keeps its own.
    """

    def merit(weighted: CohortArrays) -> float:
        tuned = Search(weighted, weighted.features[:1]).tune(METHODS["SVM"])
        return float(auc(weighted.y, tuned.held_out))

    return max((replace(cohort, weighting=one) for one in choices), key=merit, default=cohort)
