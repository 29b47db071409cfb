"""Trains a glaucoma model on a whole cohort."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from drusenstudio.errors import InputError
from drusenstudio.glaucoma import PREVALENCE, check_prevalence
from drusenstudio.glaucoma.evaluation import ticker
from drusenstudio.glaucoma.features import FEATURE_SET, SIZES, Weighting
from drusenstudio.glaucoma.methods import METHODS, Search, auc, best_weighted
from drusenstudio.glaucoma.model import PERCENTILES, GlaucomaModel
from drusenstudio.glaucoma.problem import CohortArrays
from drusenstudio.parallel import Progress

_LEAST_AUC = 0.55


def train_model(
    cohort: CohortArrays,
    privileged: str,
    prevalence: float = PREVALENCE,
    progress: Progress | None = None,
    choices: Sequence[Weighting] = (),
    sources: np.ndarray | None = None,
) -> GlaucomaModel:
    """Train an SVM+, or a plain SVM if there is no privileged data.

    The threshold and the risk come from held-out folds. `privileged` names the privileged data, and
    is "" if there is none. Cross-validation picks the weighting from `choices`, if any are given.
    With each row's source in `sources`, the risk's interval takes in how they differ.
    """
    check_prevalence(prevalence)
    cohort, method = best_weighted(cohort, choices), "SVM+" if privileged else "SVM"
    search = Search(cohort, cohort.features[:1])
    tuned = search.tune(METHODS[method], ticker(progress, [method]))
    held_out, ill = tuned.held_out, cohort.y > 0
    if (area := float(auc(cohort.y, held_out))) < _LEAST_AUC:
        raise InputError(
            f"the photographs do not tell this cohort's cases from its controls (AUC {area:.2f}), "
            "so no model was made. Check the labels."
        )
    evidence = fit_evidence(held_out, ill)
    doubt = _sampling_doubt(held_out, cohort, evidence)
    if sources is not None:
        groups = [sources == name for name in np.unique(sources)]
        doubt += np.cov([fit_evidence(held_out[rows], ill[rows]) for rows in groups], rowvar=False)
    problem, used = search.whole, np.flatnonzero(tuned.machine.weights)
    # Sort the support vectors, so that their order says nothing of the order of the patients.
    used = used[np.argsort(tuned.machine.weights[used] + problem.x[used, 0])]
    with_what = f"with {privileged} as privileged data" if privileged else "with no privileged data"
    about = {
        "description": f"{'SVM+' if privileged else 'Plain SVM'} trained on {len(ill):,} "
        f"photographs, {ill.sum():,} with glaucoma, {with_what}. "
        f"It uses {cohort.weighting.name}. Cross-validated AUC {area:.2f}.",
        "features": FEATURE_SET,
        "sources": 1 if sources is None else len(set(sources)),
        "setting": {name: x for name, x in tuned.setting._asdict().items() if np.isfinite(x)},
        "gamma": problem.gamma,
        "intercept": tuned.machine.intercept,
        "prevalence": prevalence,
    }
    return GlaucomaModel(
        about,
        mean=problem.scaler.mean,
        spread=problem.scaler.spread,
        feature_weights=problem.scaler.weights,
        support=problem.x[used],
        weights=tuned.machine.weights[used],
        controls=np.percentile(held_out[~ill], PERCENTILES),
        cases=np.percentile(held_out[ill], PERCENTILES),
        evidence=evidence,
        doubt=doubt,
        cameras=np.empty((0, SIZES[FEATURE_SET][1])),
        shifts=np.empty(0),
    )


def fit_evidence(scores: np.ndarray, ill: np.ndarray) -> np.ndarray:
    """The slope and intercept of the log likelihood ratio of glaucoma, against the score."""
    odds = LogisticRegression(class_weight="balanced").fit(scores[:, None], ill)
    return np.r_[odds.coef_[0], odds.intercept_]


def _sampling_doubt(scores: np.ndarray, cohort: CohortArrays, evidence: np.ndarray) -> np.ndarray:
    """The covariance of `evidence`: the sandwich estimate, with each subject as one draw."""
    ill, design = cohort.y > 0, np.c_[scores, np.ones(len(scores))]
    weights, fitted = 0.5 / np.where(ill, ill.mean(), 1 - ill.mean()), expit(design @ evidence)
    penalty = np.diag([1.0, 0.0])  # scikit-learn's, on the slope
    curvature = (design.T * weights * fitted * (1 - fitted)) @ design + penalty
    subjects = cohort.subject_labels()[0]
    pulls = np.array([np.bincount(subjects, one) for one in design.T * weights * (ill - fitted)])
    moves = np.linalg.solve(curvature, pulls)
    return moves @ moves.T
