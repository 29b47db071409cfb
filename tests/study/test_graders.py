import numpy as np
import pytest

from drusenstudio.analysis.agreement import compare_graders
from drusenstudio.analysis.progression import Choice, progression_of
from drusenstudio.errors import StudyError
from tests.helpers import SAMPLES, dice, planted, spot


def test_a_blinded_grader_sees_and_freezes_only_their_own_marks(study, photo):
    study.approve(photo)
    study.grader, study.blinded = "B", True
    study.paint(photo, mark := spot(photo.shape, 440, 560), "drusen")
    assert study.grading.approvals(photo) == []
    assert study.glaucoma.finding(photo).score is None
    assert np.array_equal(study.predict(photo), mark)
    study.approve(photo)
    with pytest.raises(StudyError, match="blinded"):
        compare_graders(study, ("Grader", "B"))
    assert {event.grader for event in study.history(photo)} == {"B"}
    study.blinded = False
    assert [(one.grader, one.assisted) for one in study.grading.approvals(photo)] == [
        ("Grader", True),
        ("B", False),
    ]
    assert np.array_equal(study.approval(photo).mask(), mark)


def test_blinding_after_painting_still_counts_as_assisted(study, photo):
    study.paint(photo, spot(photo.shape, 440, 560), "drusen")
    study.blinded = True
    study.approve(photo)
    assert study.approval(photo).assisted


def test_agreement_is_measured_and_the_settled_mask_teaches(study, photo):
    true, extra = planted(photo), spot(photo.shape, 700, 500, 30)
    for grader, mask in (("A", true), ("B", true | extra)):
        study.grader = grader
        study.grading.import_mask(photo, mask)
        study.observe(photo, late_amd=True, pigment=grader == "A")
    (pair,) = compare_graders(study, ("A", "B")).pairs
    assert pair.pixels.dice == dice(true, true | extra)
    assert (pair.regions.both, pair.regions.true) == (pair.regions.found, pair.regions.found + 1)
    assert study.grading.deciding_grader(photo) == "A"
    with pytest.raises(StudyError, match="third grader"):
        study.settle(photo, ("A", "B"), "both")
    with study.graders.working_as("C"):
        study.settle(photo, ("A", "B"), "both", {"pigment": False})
        assert (
            study.grading.observations(photo).late_amd,
            study.grading.observations(photo).pigment,
        ) == (
            True,
            False,
        )
    study.grading.import_mask(photo, np.zeros_like(true))
    study.retrain()
    assert study.grading.deciding_grader(photo) == "C"
    assert dice(study.learning.prediction(photo).mask(), true) > 0.8


def test_a_graders_name_is_one_name_in_any_case(study, photo):
    study.grader = "Éa"
    study.approve(photo)
    study.grader = " éA"
    assert (list(study.graders), study.approval(photo).grader) == (["Éa"], "Éa")


def test_blinding_hides_the_spread_and_other_graders_answers(study, photo):
    study.grading.import_mask(photo, planted(photo))
    study.retrain()
    study.grader, study.blinded = "B", True
    assert not study.spread(photo).any()
    with pytest.raises(StudyError, match="blinded"):
        study.answer(photo, grader="Grader")


def test_settling_on_ones_own_mask_still_decides_and_keeps_the_models_help_on_record(study, photo):
    for grader in "CAB":
        study.grader = grader
        study.approve(photo)
    with study.graders.working_as("C"):
        study.settle(photo, ("A", "B"), "both")
    assert (study.grading.deciding_grader(photo), study.approval(photo, "C").assisted) == (
        "C",
        True,
    )
    assert study.history(photo)[-1].detail == "drusen: settled"


def test_a_blinded_graders_visits_are_only_those_that_they_approved(study, photo):
    study.blinded = True
    for one in (photo, study.add_photo(SAMPLES["healthy"])):
        study.describe(one, subject="7")
    study.grading.import_mask(photo, planted(photo))
    compared = progression_of(study, photo, Choice(unapproved=True)).compared
    assert [one.listed.photo for one in compared] == [photo]


def test_an_unknown_way_to_settle_approves_nothing(study, photo):
    for grader in "AB":
        with study.graders.working_as(grader):
            study.grading.import_mask(photo, planted(photo))
    with pytest.raises(KeyError):
        study.settle(photo, ("A", "B"), "frist")
    assert study.approval(photo) is None
