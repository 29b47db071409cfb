"""Trains a glaucoma model on a whole cohort."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from drusenstudio.errors import InputError
from drusenstudio.glaucoma import PREVALENCE
from drusenstudio.glaucoma.evaluation import ticker
from drusenstudio.glaucoma.methods import METHODS, Search, auc
from drusenstudio.glaucoma.model import PERCENTILES, GlaucomaModel
from drusenstudio.glaucoma.problem import Sample
from drusenstudio.parallel import Progress

_LEAST_AUC = 0.55


def train_model(
    sample: Sample,
    cameras: np.ndarray,
    privileged: str,
    prevalence: float = PREVALENCE,
    progress: Progress | None = None,
) -> GlaucomaModel:
    """An SVM+ whose threshold and risk come from scores on held-out folds."""
    if not 0 < prevalence < 1:
        raise InputError(f"a prevalence must lie between 0 and 1, not {prevalence:g}")
    search = Search(sample, sample.features[:1])
    tuned = search.tune(METHODS["SVM+"], ticker(progress, ["SVM+"]))
    held_out, ill = tuned.held_out, sample.y > 0
    if (area := float(auc(sample.y, held_out))) < _LEAST_AUC:
        raise InputError(
            f"the photographs do not tell this cohort's cases from its controls (AUC {area:.2f}), "
            "so no model was made. Check the labels."
        )
    odds = LogisticRegression(class_weight="balanced").fit(held_out[:, None], ill)
    problem, used = search.whole, np.flatnonzero(tuned.machine.weights)
    # Their order must say nothing of the cohort's.
    used = used[np.argsort(tuned.machine.weights[used] + problem.x[used, 0])]
    known = np.unique(cameras.round(1), axis=0)
    about = {
        "description": f"SVM+ trained on {len(ill):,} photographs, {ill.sum():,} with glaucoma, "
        f"with {privileged} as privileged data. Cross-validated AUC {area:.2f}.",
        "setting": tuned.setting._asdict(),
        "gamma": problem.gamma,
        "intercept": tuned.machine.intercept,
        "prevalence": prevalence,
        "any_camera": False,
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
        evidence=np.r_[odds.coef_[0], odds.intercept_],
        cameras=known,
        shifts=np.zeros(len(known)),
    )
