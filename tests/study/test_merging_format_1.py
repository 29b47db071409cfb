"""Copies that the first release made and worked on. Never remake `fixtures/copies`.

In "original", A approved 100 px of the first photograph, gave it subject 71 and saw pigment. On the
second they painted twice and undid once. It was then copied to "slow", whose clock was 400 days
behind. There A corrected all three (400 px, subject 17, no pigment) and redid the stroke. Meanwhile
B approved the second photograph in "original", and C in "slow". "merged" is "original" after the
first release merged "slow" into it, and lost every correction.
"""

import shutil

import numpy as np
import pytest

from drusenstudio import Study
from drusenstudio.study import Merged
from tests.helpers import FIXTURES


@pytest.fixture
def released(tmp_path):
    def copy(name, upgraded=False):
        folder = tmp_path / name
        shutil.copytree(FIXTURES / "study/photos", folder / "photos")
        shutil.copy(FIXTURES / "copies" / f"{name}.sqlite", folder / "study.sqlite")
        if upgraded:
            Study.open(folder).close()
        return folder

    return copy


def summary(study):
    first, second = study.photos
    return (
        study.approval(first).mask().sum(),
        study.grading.observations(first).pigment,
        np.count_nonzero(study.marks(second) == 2),
        study.grading.deciding_grader(second),
        study.library.details(first).subject,
    )


@pytest.mark.parametrize("upgraded", [False, True])
@pytest.mark.parametrize(("ours", "theirs"), [("original", "slow"), ("slow", "original")])
def test_corrections_made_with_a_slow_clock_stand(released, ours, theirs, upgraded):
    with Study.open(released(ours)) as study:
        assert study.merge(copy := released(theirs, upgraded)).notes == []
        assert summary(study) == (400, False, 400, "B", "17")
        assert study.merge(copy) == Merged()


def test_an_upgrade_does_not_change_what_an_earlier_merge_decided(released):
    with Study.open(released("merged")) as study:
        assert summary(study) == (100, True, 0, "B", "71")
        assert not study.grading.approvals(study.photos[0])[-1].reopened


@pytest.mark.parametrize(("ours", "theirs"), [("merged", "slow"), ("slow", "merged")])
def test_merging_again_brings_back_what_an_earlier_merge_lost(released, ours, theirs):
    with Study.open(released(ours)) as study:
        assert study.merge(released(theirs)).disputes == [("first.jpg", ["17", "71"])]
        assert summary(study) == (400, False, 400, "B", "")
