import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drusenstudio.labels import Mark
from drusenstudio.learning import boosting
from drusenstudio.learning.assessment import assess
from drusenstudio.learning.boosting import STARTER_MODEL, Ensemble, fit_ensemble
from drusenstudio.learning.features import NAMES, STARTER
from drusenstudio.learning.samples import SAMPLE


def made_samples(seed, count=1500, noise=0.0):
    """Drusen are where planes 20 and 30 are both high."""
    rng = np.random.default_rng(seed)
    samples = np.empty(count, SAMPLE)
    samples["planes"] = rng.integers(256, size=(count, len(NAMES)))
    samples["planes"][:, STARTER] = 128
    drusen = (samples["planes"][:, [20, 30]] > 99).all(axis=1) ^ (rng.random(count) < noise)
    samples["mark"] = np.where(drusen, Mark.LESION, Mark.BACKGROUND)
    samples["weight"] = rng.uniform(1, 5, count)
    return samples


def test_boosting_selects_the_features_that_matter():
    ensemble, unseen = fit_ensemble(made_samples(0)), made_samples(1)
    assert {name for name, _ in ensemble.feature_use()[:2]} == {NAMES[20], NAMES[30]}
    assert assess(ensemble, unseen).training_error < 0.02


@given(st.integers(0, 1000), st.floats(0, 0.5))
def test_the_error_stays_under_its_bound_and_margins_within_one(seed, noise):
    samples = made_samples(seed, 300, noise)
    ensemble = fit_ensemble(samples)
    fit = assess(ensemble, samples)
    assert fit.training_error <= fit.error_bound < 1
    y, f = boosting.signs(samples), ensemble.vote_on(samples["planes"].T)
    assert np.abs(boosting.margins(y, f, ensemble)).max() <= 1
    assert fit.margin_shares[50] == pytest.approx(fit.training_error, abs=1e-3)
    assert fit.margin_shares == sorted(fit.margin_shares)


def test_the_compiled_vote_is_the_sum_of_the_leaves():
    ensemble, planes = fit_ensemble(made_samples(0)), made_samples(1, 70_001)["planes"].T
    expected = STARTER_MODEL.vote_on(planes)
    for tree in ensemble.trees.ravel():
        leaf = 2 ** np.arange(4) @ (planes[tree["features"]] > tree["thresholds"][:, None])
        expected += tree["leaves"][leaf] / boosting.MEMBERS
    assert np.allclose(ensemble.vote_on(planes), expected, atol=1e-4)


def test_a_damaged_ensemble_is_refused():
    stored = fit_ensemble(made_samples(0)).to_bytes()
    assert Ensemble.from_bytes(stored).to_bytes() == stored
    with pytest.raises(ValueError, match="damaged"):
        Ensemble.from_bytes(stored[:1] + b"\xff" + stored[2:])
