from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from drusenstudio.exchange.cohorts.simulation import simulate_dosages
from drusenstudio.glaucoma.dual import Dual, NotConvergedError
from drusenstudio.glaucoma.evaluation import evaluate
from drusenstudio.glaucoma.features import Weighting
from drusenstudio.glaucoma.methods import (
    METHODS,
    Method,
    Search,
    Setting,
    _merit,
    auc,
    best_weighted,
)
from drusenstudio.glaucoma.problem import CohortArrays, Privileged

EVEN = Weighting("even", np.ones(6))


def cohort(subjects=120, signal=0.5, seed=0):
    """Two nearly identical photographs a subject."""
    rng, ill = np.random.default_rng(seed), np.arange(subjects) % 3 == 0
    x = rng.normal(size=(subjects, 6)) + signal * ill[:, None]
    rows = np.repeat(np.arange(subjects), 2)
    features = x[rows] + rng.normal(0, 0.01, (len(rows), 6))
    return CohortArrays(
        features, 2.0 * ill[rows] - 1, rows, simulate_dosages(ill, seed)[rows], EVEN
    )


SMALL = cohort(30)


@given(st.integers(0, 999), st.integers(2, 5))
def test_splits_keep_a_subject_together_and_the_classes_in_proportion(seed, count):
    sample = SMALL
    for train, test in sample.splits(count, seed):
        assert not set(sample.subjects[train]) & set(sample.subjects[test])
        assert np.mean(sample.y[test] > 0) == pytest.approx(1 / 3, abs=0.07)


def test_auc_matches_scikit_learn_with_ties():
    sample = cohort()
    scores = sample.features[:, 0].round()
    assert auc(sample.y, scores) == pytest.approx(roc_auc_score(sample.y, scores))


def test_photographs_with_no_signal_score_at_chance_whatever_the_genotypes():
    outcomes = evaluate(cohort(signal=0), methods=["SVM+"], rounds=2)["SVM+"]
    assert np.mean([one.auc for one in outcomes]) == pytest.approx(0.5, abs=0.1)


def test_every_method_learns_and_keeps_near_85_percent_specificity():
    outcomes = evaluate(cohort(signal=1.2), methods=list(METHODS), rounds=1)
    for name, rounds in outcomes.items():
        assert np.mean([one.auc for one in rounds]) > 0.8, name
        assert np.mean([one.specificity for one in rounds]) == pytest.approx(0.85, abs=0.13), name


def test_one_test_row_cannot_change_anothers_score():
    sample, new = cohort(40), np.zeros((2, 6))
    first, second = (
        Search(sample, rows).tune(METHODS["SVM+"]).machine.scores[0]
        for rows in (new, new + [[0], [50]])
    )
    assert first == pytest.approx(second)


def test_the_simulated_snps_alone_reach_about_081():
    machines = [Privileged(cohort(400, seed=seed)) for seed in range(3)]
    assert np.mean([one.auc(one.best_c()) for one in machines]) == pytest.approx(0.81, abs=0.04)


def test_a_subject_without_genotypes_gets_their_classs_mean_residual():
    sample = cohort(60)
    sample = replace(
        sample, privileged=np.where(sample.subjects[:, None] == 0, np.nan, sample.privileged)
    )
    residuals = Privileged(sample).residuals(10, cross_fitted=False)
    assert residuals[0] == pytest.approx(residuals[2:][sample.y[2:] > 0].mean())
    assert np.array_equal(residuals[::2], residuals[1::2])


@pytest.mark.parametrize("telling", [0, 1])
def test_cross_validation_chooses_the_features_that_tell(telling):
    sample = cohort(40, signal=0)
    sample.features[:, telling] += sample.y
    choices = [Weighting(str(column), np.eye(6)[column]) for column in (0, 1)]
    assert best_weighted(sample, choices).weighting is choices[telling]


def test_a_larger_theta_is_chosen_for_a_steady_gain_and_not_for_a_lucky_one():
    plain = np.array([0.7, 0.8, 0.6, 0.7, 0.7])
    aucs = np.c_[plain, plain + 0.03, plain + np.array([0.3, -0.1, 0.2, -0.1, 0])]
    merit = _merit(aucs, [Setting(1, 1, theta) for theta in (1.1, 1.5, 2.5)])
    assert np.argsort(-merit).tolist() == [1, 0, 2]


def test_a_setting_that_does_not_converge_is_passed_over(monkeypatch):
    solve = Dual.solve

    def failing_at_large_c(dual, c, lam):
        if c > 1:
            raise NotConvergedError
        return solve(dual, c, lam)

    monkeypatch.setattr(Dual, "solve", failing_at_large_c)
    settings = [Setting(c, 1, 1.1) for c in (10, 1)]
    tuned = Search(SMALL, SMALL.features).tune(Method(METHODS["SVM+"].path, settings))
    assert tuned.setting.c == 1
