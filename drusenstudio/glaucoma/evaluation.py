"""The paper's experiment: ten rounds, each training on half the subjects and testing on the rest."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from sklearn.metrics import roc_curve

from drusenstudio.glaucoma.features import Weighting
from drusenstudio.glaucoma.methods import METHODS, Search, auc, best_weighted
from drusenstudio.glaucoma.model import screening_threshold
from drusenstudio.glaucoma.problem import FOLDS, CohortArrays
from drusenstudio.parallel import Progress

ROUNDS = 10
TABLE_1 = ("SVM", "KCCA", "SVM-2K", "SVM+", "SVM+ (printed)")
FALSE_POSITIVE_RATES = np.linspace(0, 1, 201)


@dataclass(frozen=True, eq=False)
class Figures:
    """One test set's figures. `roc` is the sensitivity at each of FALSE_POSITIVE_RATES."""

    auc: float
    sensitivity: float
    specificity: float
    roc: np.ndarray

    @classmethod
    def of(cls, y: np.ndarray, scores: np.ndarray, threshold: float) -> "Figures":
        """Measure a test set's scores against its labels, referring those above `threshold`."""
        above = scores > threshold
        roc = np.interp(FALSE_POSITIVE_RATES, *roc_curve(y, scores)[:2])
        return cls(
            float(auc(y, scores)), float(above[y > 0].mean()), float(1 - above[y < 0].mean()), roc
        )

    @property
    def balanced_accuracy(self) -> float:
        return (self.sensitivity + self.specificity) / 2


def ticker(
    progress: Progress | None, methods: Sequence[str], rounds: int = 1
) -> Callable[[], None]:
    """Make the function that a search calls after each fit, to advance `progress`."""
    total = rounds * FOLDS * sum(len(METHODS[name].settings) for name in methods)
    done, turn = count(1), threading.Lock()

    def tick() -> None:
        with turn:
            if progress:
                progress(next(done), total)

    return tick


def evaluate(
    cohort: CohortArrays,
    iop: np.ndarray | None = None,
    methods: Sequence[str] = TABLE_1,
    rounds: int = ROUNDS,
    progress: Progress | None = None,
    choices: Sequence[Weighting] = (),
) -> dict[str, list[Figures]]:
    """Run the experiment, and return each method's figures in each round.

    Without privileged data, the only method is the SVM. Thresholds, and the weighting if there are
    `choices`, come from the training half alone.
    """
    methods = methods if cohort.has_privileged else ("SVM",)
    outcomes, tick = defaultdict(list), ticker(progress, methods, rounds)
    for seed in range(rounds):
        train, test = next(cohort.splits(2, seed))
        if iop is not None:
            known, unseen = (rows[np.isfinite(iop[rows])] for rows in (train, test))
            if all(len(set(cohort.y[rows])) == 2 for rows in (known, unseen)):
                threshold = screening_threshold(iop[known][cohort.y[known] < 0])
                outcomes["IOP"].append(Figures.of(cohort.y[unseen], iop[unseen], threshold))
        search = Search(best_weighted(cohort.take(train), choices), cohort.features[test])
        for name in methods:
            tuned = search.tune(METHODS[name], tick)
            threshold = screening_threshold(tuned.held_out[cohort.y[train] < 0])
            outcomes[name].append(Figures.of(cohort.y[test], tuned.machine.scores, threshold))
    return dict(outcomes)


def table_1(outcomes: dict[str, list[Figures]]) -> list[dict[str, str | float | None]]:
    """One row for each method, with each figure's mean and standard deviation over the rounds."""
    rows = []
    for method, rounds in outcomes.items():
        row: dict[str, str | float | None] = {"method": method}
        for name in ("auc", "balanced_accuracy", "sensitivity", "specificity"):
            values = [getattr(outcome, name) for outcome in rounds]
            row[f"{name}_mean"] = float(np.mean(values))
            row[f"{name}_sd"] = float(np.std(values, ddof=1)) if len(values) > 1 else None
        rows.append(row)
    return rows
