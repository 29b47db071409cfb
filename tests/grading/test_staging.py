import pytest
from hypothesis import given
from hypothesis import strategies as st

from drusenstudio.grading import staging
from drusenstudio.grading.etdrs import Tally
from drusenstudio.grading.observations import SIZES, Observations
from drusenstudio.grading.staging import STAGES, Range, areds_range, beckman_range, possible_eyes


def eye(size, pigment=False, late=False):
    return possible_eyes(None, Observations(pigment, late, None, size))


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
        (eye("large"), possible_eyes(), Range(1, 3)),
        (eye("large", late=True), eye("large", late=True), None),
    ],
)
def test_areds_simplified(right, left, score):
    assert areds_range(right, left) == areds_range(left, right) == score


@given(
    st.sampled_from(SIZES),
    st.booleans(),
    st.booleans(),
    st.lists(st.booleans(), min_size=3, max_size=3),
)
def test_a_range_holds_the_truth_whatever_is_unknown(size, pigment, late, known):
    (truth,) = eye(size, pigment, late)
    found = beckman_range(
        eye(*(x if keep else None for x, keep in zip((size, pigment, late), known, strict=True)))
    )
    assert found.low <= staging.beckman_stage(truth) <= found.high


def test_a_partly_seen_grid_cannot_rule_out_larger_drusen():
    seen = [
        possible_eyes(Tally(share, 0.1, 1, 3, 0, 0, 40), Observations(False, False))
        for share in (100, 70)
    ]
    assert [beckman_range(states) for states in seen] == [Range(1, 1), Range(1, 3)]
