import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from drusenstudio.learning.clustering import Profile, cluster_to_join, partition
from drusenstudio.texture.wavelets import LOW_CHANNELS


@given(st.integers(0, 1000), st.integers(1, 3))
def test_partition_finds_the_groups_that_are_there(seed, count):
    rng = np.random.default_rng(seed)
    truth = rng.permutation(np.repeat(np.arange(count), 12))
    signatures = rng.normal(size=(len(truth), 18)) + 4 * truth[:, None]
    groups = partition(signatures)
    assert sorted(truth[group].tolist() for group in groups) == [[k] * 12 for k in range(count)]


def test_finer_channels_refine_what_the_low_ones_leave_in_doubt():
    truth = np.repeat([0, 1], 30)
    signatures = np.random.default_rng(0).normal(size=(60, 18))
    signatures[:, :LOW_CHANNELS] += 0.8 * truth[:, None]
    signatures[:, LOW_CHANNELS:] += 3 * truth[:, None]
    assert [set(truth[group]) for group in partition(signatures)] == [{0}, {1}]


def test_a_photograph_joins_its_most_probable_cluster_or_none():
    profiles = {key: Profile.of(np.full((5, 18), float(key))) for key in (0, 2)}
    assert [cluster_to_join(np.full(18, x), profiles) for x in (0.8, 1.2, 9)] == [0, 2, None]
