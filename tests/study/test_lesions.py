import shutil

import numpy as np
import pytest

from drusenstudio import Study
from drusenstudio.errors import ApprovedError, InputError
from tests.helpers import SAMPLES, dice, ensemble_bytes, planted, spot

BLEED = "haemorrhage"


@pytest.fixture
def study(study):
    study.add_lesion(BLEED)
    return study


def test_lesions_are_named_once_whatever_their_case(study):
    assert study.add_lesion("  HAEMORRHAGE") == BLEED
    assert study.add_lesion("Cotton  wool") == study.add_lesion("cotton wool") == "Cotton wool"
    assert list(study.lesions) == ["drusen", BLEED, "Cotton wool"]


@pytest.mark.parametrize("name", ["", " ", "Background", "cannot  grade", "x" * 49, "a\0b"])
def test_a_name_that_cannot_be_a_brush_is_refused(study, name):
    with pytest.raises(InputError):
        study.add_lesion(name)


def test_a_lesion_that_was_not_added_is_refused(study, photo):
    with pytest.raises(InputError, match="add that lesion"):
        study.paint(photo, planted(photo), "geographic atrophy")
    with pytest.raises(InputError, match="no lesion named"):
        study.predict(photo, lesion="geographic atrophy")


def test_lesions_overlap_and_keep_their_own_marks(study, photo):
    here, near = spot(photo.shape, 400, 500), spot(photo.shape, 400, 510)
    study.paint(photo, here, "drusen")
    study.paint(photo, here | near, BLEED)
    study.paint(photo, near, "background", lesion=BLEED)
    assert np.array_equal(study.marks(photo), here)
    assert np.array_equal(study.marks(photo, lesion=BLEED), np.where(near, 2, here))
    study.undo(photo)
    assert np.array_equal(study.marks(photo, lesion=BLEED), here | near)


def test_cannot_grade_holds_for_every_lesion_until_any_is_painted_over_it(study, photo):
    unseen, lifted = spot(photo.shape, 400, 500, 30), spot(photo.shape, 400, 500)
    study.paint(photo, unseen, "cannot grade")
    study.paint(photo, lifted, BLEED)
    for lesion in study.lesions:
        assert np.array_equal(study.marks(photo, lesion) == 3, unseen & ~lifted)


def test_a_new_lesion_starts_from_nothing_and_learns_without_touching_drusen(study, photo):
    study.paint(photo, spot(photo.shape, 700, 600), "background")
    study.retrain()
    drusen = ensemble_bytes(study, photo)
    assert not study.predict(photo, lesion=BLEED).any()
    left = np.arange(photo.shape[1]) < np.median(np.nonzero(planted(photo))[1])
    study.paint(photo, planted(photo) & left, BLEED)
    assert study.retrain() == [study.cluster_of(photo)]
    found = study.predict(photo, lesion=BLEED) > 0.5
    assert dice(found & ~left, planted(photo) & ~left) > 0.5
    assert ensemble_bytes(study, photo) == drusen


def test_an_approval_closes_only_the_lesions_that_it_graded(study, photo):
    study.approve(photo, lesions=["drusen"])
    assert [(row.status, row.finished) for row in study.library.listing()] == [("approved", False)]
    assert not study.answer(photo, lesion=BLEED).approved
    for brush in ("drusen", "cannot grade"):
        with pytest.raises(ApprovedError):
            study.paint(photo, planted(photo), brush)
    study.paint(photo, spot(photo.shape, 400, 500), BLEED)
    assert study.grading.can_undo(photo)
    study.approve(photo)
    assert list(study.approval(photo).lesions) == ["drusen", BLEED]
    assert study.library.listing()[0].finished
    assert not study.grading.can_undo(photo)


def test_importing_one_lesion_keeps_the_others_and_reopening_keeps_them_all(study, photo):
    bleed, unseen = spot(photo.shape, 700, 600), spot(photo.shape, 200, 600)
    study.grading.import_mask(photo, bleed, unseen, lesion=BLEED)
    assert list(study.approval(photo).lesions) == [BLEED]
    study.grading.import_mask(photo, planted(photo))
    study.reopen(photo)
    assert np.array_equal(study.answer(photo, lesion=BLEED).mask, bleed)
    assert np.array_equal(study.answer(photo).mask, planted(photo) & ~unseen)
    assert np.array_equal(study.answer(photo).ungradable, unseen)


def test_settling_keeps_a_lesion_that_only_one_grader_graded(study, photo):
    first, second = spot(photo.shape, 400, 500), spot(photo.shape, 400, 510)
    with study.graders.working_as("A"):
        study.grading.import_mask(photo, first)
    with study.graders.working_as("B"):
        study.grading.import_masks(photo, {"drusen": second, BLEED: first})
    study.settle(photo, ("A", "B"), "both")
    assert np.array_equal(study.approval(photo).mask(), first & second)
    assert np.array_equal(study.approval(photo).mask(BLEED), first)


def test_a_merge_and_a_pack_bring_a_lesion_that_the_study_lacks(study, photo, tmp_path):
    with Study.open(shutil.copytree(study.folder, tmp_path / "copy")) as copy:
        copy.add_lesion("Spots")
        copy.grading.import_mask(photo, planted(photo), lesion="spots")
        copy.packs.export(tmp_path / "pack.npz")
    study.merge(tmp_path / "copy")
    assert np.array_equal(study.approval(photo).mask("Spots"), planted(photo))
    assert study.retrain() == [study.cluster_of(photo)]
    with Study.create(tmp_path / "site") as site:
        site.packs.merge(tmp_path / "pack.npz")
        assert list(site.lesions) == ["drusen"]
        site.add_lesion("spots")
        found = site.predict(site.add_photo(SAMPLES["soft"]), "spots") > 0.5
        assert dice(found, planted(photo)) > 0.6


def test_turning_a_lesion_off_keeps_its_work(study, photo):
    study.paint(photo, planted(photo), BLEED)
    study.lesions.turn_off(BLEED)
    study.approve(photo)
    assert list(study.approval(photo).lesions) == ["drusen"]
    study.add_lesion(BLEED)
    assert np.array_equal(study.marks(photo, BLEED), planted(photo))
