import pytest
from hypothesis import given
from hypothesis import strategies as st

from drusenstudio.errors import InputError
from drusenstudio.grading import staging
from drusenstudio.grading.etdrs import Tally
from drusenstudio.grading.observations import Observations
from drusenstudio.grading.questions import LATE_KINDS, SIZES
from drusenstudio.grading.staging import STAGES, Range, areds_range, beckman_range, possible_eyes


def eye(size, pigment=False, late=False, reticular=None):
    return possible_eyes(None, Observations(pigment, late, reticular, size))


@pytest.mark.parametrize(
    ("state", "stage"),
    [
        (eye("none"), "no ageing changes"),
        (eye("small"), "normal ageing"),
        (eye("small", pigment=True), "normal ageing"),
        (eye("medium"), "early AMD"),
        (eye("medium", pigment=True), "intermediate AMD"),
        (eye("large"), "intermediate AMD"),
        (eye("none", late=True), "late AMD"),
        (eye("none", late="non-central atrophy"), "late AMD"),
        (eye("medium", pigment=None), "early AMD to intermediate AMD"),
        (eye("small", late=None), "normal ageing to late AMD"),
    ],
)
def test_beckman(state, stage):
    assert beckman_range(state).named(STAGES) == stage


@pytest.mark.parametrize(
    ("right", "left", "score"),
    [
        (eye("small"), eye("medium"), Range(0, 0)),
        (eye("medium"), eye("medium"), Range(1, 1)),
        (eye("medium"), eye("large"), Range(1, 1)),
        (eye("medium", True), eye("medium", True), Range(3, 3)),
        (eye("large", True), eye("large", True), Range(4, 4)),
        (eye("large", True, late=True), eye("small"), Range(2, 2)),
        (eye("small", late="non-central atrophy"), eye("small"), Range(1, 1)),
        (eye("small", True, late="non-central atrophy"), eye("small"), Range(1, 1)),
        (eye("small", late="central atrophy"), eye("small"), Range(2, 2)),
        (eye("small", late=True), eye("small"), Range(1, 2)),
        (eye("large", late="non-central atrophy"), eye("none", late="neovascular"), Range(4, 4)),
        (eye("none", late="central atrophy"), eye("none", late="neovascular"), None),
        (eye("large"), possible_eyes(), Range(1, 3)),
        (eye("large", late=True), eye("large", late=True), None),
    ],
)
def test_areds_simplified(right, left, score):
    assert areds_range(right, left) == areds_range(left, right) == score


@given(
    st.sampled_from(SIZES),
    st.booleans(),
    st.sampled_from([False, *LATE_KINDS]),
    st.lists(st.booleans(), min_size=3, max_size=3),
)
def test_a_range_holds_the_truth_whatever_is_unknown(size, pigment, late, known):
    (truth,) = eye(size, pigment, late)
    found = beckman_range(
        eye(*(x if keep else None for x, keep in zip((size, pigment, late), known, strict=True)))
    )
    assert found.low <= staging.beckman_stage(truth) <= found.high


@pytest.mark.parametrize(
    ("reticular", "rates"),
    [
        ((False, False), [0.3, 4.3, 11.6, 26.7, 50.0]),
        ((False, True), [2.8, 8.0, 29.0, 58.7, 72.2]),
        ((True, None), [2.8, 8.0, 29.0, 58.7, 72.2]),
        ((False, None), [0.3, 4.5, 12.9, 32.2, 55.6]),
    ],
)
def test_the_2024_scale_gives_the_published_rates(reticular, rates):
    with_factors = [("none", False), ("large", False), ("large", True)]
    for score, rate in enumerate(rates):
        right = eye(*with_factors[score // 2], reticular=reticular[0])
        left = eye(*with_factors[score - score // 2], reticular=reticular[1])
        assert staging.areds_2024_range(right, left) == Range(score, score)
        assert staging.five_year_risk(right, left) == (rate, rate)


@pytest.mark.parametrize("late", [True, None, *LATE_KINDS])
def test_nobody_who_may_have_late_amd_is_given_a_risk(late):
    eyes = eye("large"), eye("large", late=late)
    assert staging.five_year_risk(*eyes) is None
    assert staging.areds_2024_range(*eyes) == (Range(2, 2) if late is None else None)


def test_late_amd_is_given_in_words_or_as_before():
    assert Observations(late_amd="none").late_amd is False
    assert Observations(late_amd="late, kind not given").late_amd is True
    for wrong in ("no", "wet", 1):
        with pytest.raises(InputError, match="central atrophy"):
            Observations(late_amd=wrong)


def test_a_partly_seen_grid_cannot_rule_out_larger_drusen():
    seen = [
        possible_eyes(Tally(share, 0.1, 1, 3, 0, 0, 40), Observations(False, False))
        for share in (100, 70)
    ]
    assert [beckman_range(states) for states in seen] == [Range(1, 1), Range(1, 3)]
