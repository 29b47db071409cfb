from collections import namedtuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from drusenstudio.grading.timeline import place_in_time, safe_label

Shot = namedtuple("Shot", "visit date eye", defaults=("", "right"))


def orders(*shots):
    return [when.order for when in place_in_time([Shot(*one) for one in shots])]


@pytest.mark.parametrize(
    ("labels", "days"),
    [
        (["1", "2", "10"], [None] * 3),
        (["Screening", "baseline", "V2", "visit 10", "final"], [None, 0, None, None, None]),
        (["BL", "week 8", "6 months", "M12", "year_2"], [0, 56, 183, 365, 730]),
        (["round 2", "round 10"], [None] * 2),
        (["pre", "post"], [None] * 2),
        (["13.02.2023", "2024-01-05"], [0, 326]),
    ],
)
def test_labels_are_ordered_as_people_order_them(labels, days):
    times = place_in_time([Shot(label) for label in reversed(labels)])[::-1]
    assert [one.order for one in times] == list(range(1, len(labels) + 1))
    assert [one.day for one in times] == days
    assert times[0].order_known


@pytest.mark.parametrize("labels", [["spring", "autumn"], ["V2", "month 6"], ["1", ""], ["", ""]])
def test_an_order_that_the_labels_do_not_settle_is_said_to_be_unknown(labels):
    assert not place_in_time([Shot(label) for label in labels])[0].order_known


def test_dates_outrank_labels_and_an_undated_visit_goes_where_its_label_says():
    assert orders(("2", "2020-01-01"), ("1", "2021-01-01")) == [1, 2]
    assert orders(("3", "2022-01-01"), ("2",), ("1", "2020-01-01")) == [3, 2, 1]
    assert orders(("", "2022-01-01"), ("baseline",)) == [2, 1]


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        (("V02",), ("visit 2",), True),
        (("M6", "2024-01-01"), ("6 months", "2024-01-09"), True),
        (("2", "2024-01-01"), ("", "2024-01-01"), True),
        (("2", "2024-01-01"), ("2",), True),
        (("",), ("",), True),
        (("review", "2023-01-01"), ("review", "2024-01-01"), False),
        (("1", "2024-01-01"), ("2", "2024-01-01"), False),
        (("", "2024-01-01"), ("", "2024-01-02"), False),
        (("", "2024-01-01"), ("",), False),
        (("month 12",), ("year 1",), False),
    ],
)
def test_two_eyes_are_one_visit_only_on_evidence(first, second, same):
    one, other = place_in_time([Shot(*first), Shot(*second)._replace(eye="left")])
    assert (one.order == other.order) == same


def test_undated_photographs_are_not_paired_once_an_eye_has_two():
    assert orders(("", "", "right"), ("", "", "left"), ("", "", "left")) == [1, 2, 3]


@pytest.mark.parametrize("label", ["Dr Smith", "20240105", "0312", "12.03", "2024-01-05", "M1987"])
def test_a_label_that_could_identify_is_not_safe(label):
    assert (safe_label(label), safe_label("M06")) == ("", "month 6")


@given(
    st.lists(
        st.builds(
            Shot,
            st.sampled_from(["1", "V2", "10", "baseline", "M6", "extra", "final"]),
            st.sampled_from(["", "2020-01-01", "2020-01-20", "2021-05-05"]),
        ),
        max_size=7,
    ),
    st.randoms(use_true_random=False),
)
def test_the_order_of_the_list_does_not_matter(shots, draw):
    shuffled = draw.sample(shots, len(shots))
    assert dict(zip(shots, place_in_time(shots), strict=True)) == dict(
        zip(shuffled, place_in_time(shuffled), strict=True)
    )
