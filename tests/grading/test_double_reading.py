from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from drusenstudio.errors import InputError
from drusenstudio.grading.disagreement import Figures, Tolerance, differences
from drusenstudio.grading.observations import Observations
from drusenstudio.grading.questions import BUILT_IN, own_question
from drusenstudio.grading.settlement import combine_observations, find_clashes
from drusenstudio.grading.staging import Range
from drusenstudio.grading.worklists import ReadingPlan

QUESTIONS = (*BUILT_IN, own_question("Count", "number"))
KEYS = [f"photo {number}" for number in range(60)]


def reading(area=1.0, share=0.01, stage=Range(3, 3), gradable=True, **answers):
    return Figures(gradable, stage, {"drusen": (area, share)}, answers)


@pytest.mark.parametrize(
    ("first", "second", "about"),
    [
        (reading(0.78), reading(0.34), ["Area of drusen"]),
        (reading(1.0), reading(1.2), []),
        (reading(0.0), reading(0.04), []),
        (reading(None, 0.01), reading(1.0, 0.02), ["Area of drusen"]),
        (reading(stage=Range(2, 4)), reading(stage=Range(3, 4)), ["Stage"]),
        (reading(stage=Range(3, 3)), reading(stage=Range(3, 4)), []),
        (reading(9.0, gradable=False), reading(), ["Gradable"]),
        (reading(9.0, gradable=False), reading(gradable=False), []),
        (reading(pigment=True), reading(pigment="questionable"), ["Pigment change"]),
        (reading(pigment=True, comment="a", query=True), reading(comment="b", query=False), []),
        (reading(late_amd=True), reading(late_amd="neovascular"), []),
        (reading(late_amd=True), reading(late_amd=False), ["Late AMD"]),
        (reading(late_amd="central atrophy"), reading(late_amd="neovascular"), ["Late AMD"]),
        (reading(field_count=10.0), reading(field_count=11.0), []),
        (reading(field_count=10.0), reading(field_count=20.0), ["Count"]),
    ],
)
def test_what_counts_as_a_disagreement(first, second, about):
    assert differences(first, second, QUESTIONS, Tolerance(), lambda _: 1) == about
    assert differences(second, first, QUESTIONS, Tolerance(), lambda _: 1) == about


@pytest.mark.parametrize(
    ("area", "dice", "about"),
    [(1, 0.4, ["Place of drusen"]), (1, 0.6, []), (0.04, 0, []), (0.07, 0.4, [])],
)
def test_equal_areas_disagree_if_enough_of_them_lies_apart(area, dice, about):
    same = reading(area)
    assert differences(same, same, QUESTIONS, Tolerance(), lambda _: dice) == about


def test_an_override_clashes_with_the_automatic_answer_only_if_it_changes_it():
    overridden, automatic = Observations(gradable=True), Observations()
    assert find_clashes(overridden, automatic, BUILT_IN, quality="") == []
    (clash,) = find_clashes(overridden, automatic, BUILT_IN, quality="too dark")
    assert (clash.question.name, clash.first, clash.second) == ("gradable", True, False)


def test_a_settlement_keeps_whichever_answer_says_more():
    first = Observations(late_amd=True, comment="mine")
    combined = combine_observations(first, Observations(True, "neovascular"), BUILT_IN)
    assert Observations.from_answers(combined) == Observations(True, "neovascular")


@given(st.integers(0, 10**9), st.integers(2, 5), st.sampled_from([0, 10, 25, 100]))
def test_a_deal_reads_the_exact_share_twice_with_even_loads(seed, count, percent):
    readers = tuple("ABCDE"[:count])
    plan = ReadingPlan(readers, readers, percent, seed)
    dealt = plan.deal(dict.fromkeys(KEYS, ()))
    assert sum(len(set(team)) == 2 for team in dealt.values()) == len(KEYS) * percent // 100
    loads = Counter(reader for team in dealt.values() for reader in team).values()
    assert max(loads) - min(loads) <= 1
    assert plan.deal(dict.fromkeys(reversed(KEYS), ())) == dealt


def test_a_deal_leaves_a_photograph_with_whoever_has_read_it():
    dealt = ReadingPlan(("A",), ("B",), 100).deal({"new": (), "B's": ("B",), "done": ("X", "Y")})
    assert dealt == {"new": ("A", "B"), "B's": ("A", "B"), "done": ("X", "Y")}


def test_latecomers_are_read_twice_about_as_often():
    teams = [ReadingPlan(("A", "B"), ("B",), 30).draw(str(key)) for key in range(2000)]
    assert Counter(teams)["A", "B"] == pytest.approx(600, abs=60)
    assert set(teams) == {("A",), ("B",), ("A", "B")}


@pytest.mark.parametrize(
    "plan", [((),), (("A",), ("A",), 10), (("A",), ("B",), 101), (("A",), ("B",), float("nan"))]
)
def test_a_plan_that_cannot_work_is_refused(plan):
    with pytest.raises(InputError):
        ReadingPlan(*plan)
