import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from drusenstudio import read_photo
from drusenstudio.fundus.field import find_field
from drusenstudio.learning import trees
from drusenstudio.learning.assessment import assess
from drusenstudio.learning.boosting import STARTER_MODEL, Ensemble, as_probability, fit_ensemble
from drusenstudio.learning.features import DESCRIPTORS, NAMES
from drusenstudio.learning.rehearsal import base_samples, trust_earned
from drusenstudio.learning.retina import Retina
from drusenstudio.learning.samples import SAMPLE, Kind, samples_at
from tests.helpers import SAMPLES


def made_samples(seed, rule, count=3000, noise=0.0):
    rng = np.random.default_rng(seed)
    samples = np.empty(count, SAMPLE)
    samples["planes"] = rng.normal(112, 30, (count, len(NAMES))).clip(0, 255)
    samples["descriptors"] = rng.normal(128, 20, (count, DESCRIPTORS)).clip(0, 255)
    lesion = rule(samples) ^ (rng.random(count) < noise)
    samples["kind"] = np.where(lesion, Kind.LESION, Kind.BACKGROUND)
    samples["weight"] = rng.uniform(1, 5, count)
    return samples


def spread_over_descriptors(samples):
    return samples["descriptors"][:, :40].mean(axis=1) > 129


def in_a_texture_plane(samples):
    return samples["planes"][:, NAMES.index("Tamura coarseness")] > 120


def test_the_probe_learns_what_no_single_feature_shows():
    ensemble = fit_ensemble(made_samples(0, spread_over_descriptors), has_starter=False)
    assert assess(ensemble, made_samples(1, spread_over_descriptors)).training_error < 0.08


def test_the_trees_select_a_plane_that_the_probe_does_not_read():
    ensemble = fit_ensemble(made_samples(0, in_a_texture_plane), has_starter=False)
    assert ensemble.feature_use()[0][0] == "Tamura coarseness"
    assert assess(ensemble, made_samples(1, in_a_texture_plane)).training_error < 0.3


@settings(max_examples=10)
@given(st.integers(0, 1000), st.floats(0, 0.5))
def test_the_error_stays_under_its_bound_and_margins_within_one(seed, noise):
    samples = made_samples(seed, spread_over_descriptors, 300, noise)
    fit = assess(fit_ensemble(samples, has_starter=False), samples)
    assert fit.training_error <= fit.error_bound < 1
    assert fit.margin_shares[50] == pytest.approx(fit.training_error, abs=1e-3)
    assert fit.margin_shares == sorted(fit.margin_shares)
    assert fit.margin_shares[-1] == 1


def test_the_compiled_trees_give_the_sum_of_their_leaves():
    grown = fit_ensemble(made_samples(0, in_a_texture_plane), False).members["trees"].ravel()
    planes = made_samples(1, in_a_texture_plane, 70_001)["planes"].T.copy()
    expected, found = np.zeros((2, planes.shape[1]), np.float32)
    for tree in grown:
        leaf = 2 ** np.arange(4) @ (planes[tree["features"]] > tree["thresholds"][:, None])
        expected += tree["leaves"][leaf] / 2
    trees.add_votes(found, planes, grown, 0.5)
    assert np.allclose(found, expected, atol=1e-4)


def test_a_whole_photograph_gets_the_votes_that_its_samples_get():
    pixels = read_photo(SAMPLES["soft"])
    retina = Retina(pixels, find_field(pixels), None, None)
    chosen = np.r_[0 : retina.inside.size : 997, retina.inside.size - 1]
    samples = samples_at(retina, chosen)
    ensemble = fit_ensemble(made_samples(0, spread_over_descriptors), has_starter=True)
    for voter in (ensemble, STARTER_MODEL):
        # A sample's descriptors are rounded after they are interpolated.
        assert np.allclose(voter.vote(retina).ravel()[chosen], voter.vote_on(samples), atol=0.15)


def test_members_disagree_more_on_noisy_labels():
    def spread(noise):
        ensemble = fit_ensemble(made_samples(0, spread_over_descriptors, noise=noise), False)
        unseen = made_samples(2, spread_over_descriptors)
        members = (Ensemble(member[None], False) for member in ensemble.members)
        return np.std([as_probability(one.vote_on(unseen)) for one in members], axis=0).mean()

    assert spread(0.4) > spread(0) > 0


def test_an_ensemble_that_would_lose_the_base_sets_drusen_is_held_back():
    against = base_samples().copy()
    assert trust_earned(fit_ensemble(against, has_starter=True)) == 1
    against["kind"] = Kind.BACKGROUND
    assert trust_earned(fit_ensemble(against, has_starter=True)) < 0.5


def test_a_damaged_ensemble_is_refused():
    ensemble = fit_ensemble(made_samples(0, in_a_texture_plane), has_starter=False)
    stored = ensemble.to_bytes()
    assert Ensemble.from_bytes(stored).to_bytes() == stored
    ensemble.members["trees"]["features"][0, 0, 0] = 255
    for damaged in (ensemble.to_bytes(), stored[:-1], b"\0" + b"\xff" * (len(stored) - 1)):
        with pytest.raises(ValueError, match=r"damaged|multiple"):
            Ensemble.from_bytes(damaged)
