import numpy as np
import pytest
from skimage.measure import label

from drusenstudio.grading.agreement import icc, kappa, limits_of_agreement, matched_drusen
from tests.helpers import spot


def test_icc_matches_shrout_and_fleiss_1979():
    ratings = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
    assert icc(np.array(ratings)) == pytest.approx(0.29, abs=0.005)


def test_limits_match_bland_and_altman_1986():
    wright = [494, 395, 516, 434, 476, 557, 413, 442, 650, 433, 417, 656, 267, 478, 178, 423, 427]
    mini = [512, 430, 520, 428, 500, 600, 364, 380, 658, 445, 432, 626, 260, 477, 259, 350, 451]
    limits = limits_of_agreement(np.c_[wright, mini])
    assert (limits.bias, (limits.high - limits.bias) / 1.96) == pytest.approx(
        (-2.1, 38.8), abs=0.05
    )


def test_kappa_weighs_a_near_miss_by_its_distance_on_the_whole_scale():
    pairs = np.array([[0, 0], [0, 1], [4, 4], [4, 1]])
    assert kappa(pairs, 5, ordered=True) == pytest.approx(1 - 1 / 2)
    assert kappa(pairs, 5, ordered=False) == pytest.approx((0.5 - 0.25) / 0.75)
    assert kappa(np.ones((9, 2), int), 5, ordered=True) is None


def test_drusen_pair_off_one_to_one():
    first = spot((60, 200), 30, 30) | spot((60, 200), 30, 100) | spot((60, 200), 30, 160)
    second = spot((60, 200), 30, 33) | spot((60, 200), 30, 121)
    second[:, 33] = False  # two halves, of which only one can match
    assert matched_drusen(label(first), label(second)) == (1, 3, 3)


def test_forty_thousand_specks_pair_off_at_once():
    specks = np.zeros((400, 400), bool)
    specks[::2, ::2] = True
    assert matched_drusen(label(specks), label(specks)) == (40_000, 40_000, 40_000)
