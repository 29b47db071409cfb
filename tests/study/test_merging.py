import shutil

import numpy as np
import pytest

from drusenstudio import Study
from drusenstudio.fundus.disc import Ellipse, Outlines
from drusenstudio.grading.details import Details
from drusenstudio.grading.observations import Observations
from drusenstudio.study import Merged
from tests.helpers import SAMPLES, spot


def test_copies_merge_without_losing_a_stroke_and_only_once(study, photo, tmp_path):
    shared, here, there, others = (spot(photo.shape, 440, col) for col in (400, 500, 600, 700))
    study.paint(photo, shared, "drusen")
    study.describe(photo, subject="mistyped")
    study.observe(photo, late_amd=False)
    shutil.copytree(study.folder, tmp_path / "copy")
    study.paint(photo, here, "drusen")
    study.observe(photo, late_amd=True)
    outlines = Outlines(Ellipse(400, 230, 130, 120), Ellipse(400, 230, 60, 60))
    with Study.open(tmp_path / "copy") as copy:
        copy.undo(photo)
        copy.paint(photo, there, "drusen")
        copy.glaucoma.correct(photo, outlines)
        copy.grader = "B"
        copy.describe(photo, subject="7")
        copy.observe(photo, pigment=True)
        copy.grading.import_mask(photo, others)
        copy.approve(copy.add_photo(SAMPLES["hard"]))
    assert study.merge(tmp_path / "copy") == Merged(photos=2, overlaps=[photo.name])
    assert study.glaucoma.corrected(photo) == outlines
    assert study.grading.observations(photo).late_amd
    assert np.array_equal(study.marks(photo), here | there)
    assert [one.name for one in study.photos] == [photo.name, SAMPLES["hard"].name]
    with study.graders.working_as("B"):
        assert np.array_equal(study.approval(photo).mask(), others)
        assert (
            study.grading.observations(photo).pigment,
            study.library.details(photo).subject,
        ) == (True, "7")
    assert study.retrain()
    assert (study.merge(tmp_path / "copy").photos, study.retrain()) == (0, [])


def test_a_merge_does_not_bring_back_a_removed_photograph(study, photo, tmp_path):
    study.observe(photo, late_amd=True)
    shutil.copytree(study.folder, tmp_path / "copy")
    study.remove_photo(photo)
    assert study.merge(tmp_path / "copy").removed == [photo.name]
    assert study.photos == []
    assert b"late_amd" not in (study.folder / "study.sqlite").read_bytes()


@pytest.fixture
def copy(study, photo, tmp_path):
    study.describe(photo, subject="typo", um_per_px=11)
    with Study.open(shutil.copytree(study.folder, tmp_path / "copy")) as opened:
        yield opened


def test_a_merge_keeps_each_sides_own_edits_to_details_and_observations(study, photo, copy):
    study.describe(photo, subject="fixed", um_per_px=None)
    study.observe(photo, late_amd=True)
    copy.describe(photo, subject="typo", date="2024-02-01")
    copy.observe(photo, reticular=False)
    study.merge(copy.folder)
    assert study.library.details(photo) == Details(
        subject="fixed", date="2024-02-01", pixel_aspect=1
    )
    assert study.grading.observations(photo) == Observations(late_amd=True, reticular=False)


def test_a_grader_comes_through_a_merge_with_one_name_and_still_blinded(study, photo, copy):
    study.grader, study.blinded = "Bea", False
    study.grader = "A"
    copy.grader, copy.blinded = "bea", True
    copy.paint(photo, mark := spot(photo.shape, 440, 500), "drusen")
    study.paint(photo, spot(photo.shape, 440, 600), "drusen")
    study.merge(copy.folder)
    assert (list(study.graders), study.grading.deciding_grader(photo)) == (["A", "Bea"], "A")
    study.grader = "BEA"
    assert study.blinded
    assert np.array_equal(study.marks(photo), mark)


def test_a_missing_photograph_stops_nothing_and_comes_with_the_next_merge(study, photo, copy):
    lost, later = copy.add_photo(SAMPLES["hard"]), copy.add_photo(SAMPLES["healthy"])
    for one in (photo, lost, later):
        copy.observe(one, pigment=True)
    copy.library.original(lost).unlink()
    study.library.original(photo).unlink()
    merged = study.merge(copy.folder)
    assert merged == Merged(photos=2, missing=[lost.name])
    assert lost.name in merged.notes[0]
    assert study.library.pixels(photo).shape[:2] == photo.shape
    added = study.add_photo(SAMPLES["hard"])
    assert study.merge(copy.folder) == Merged(photos=1)
    assert study.grading.observations(added).pigment


def test_a_photograph_that_the_copy_removed_is_kept_and_named(study, photo, copy):
    copy.remove_photo(photo)
    assert study.merge(copy.folder) == Merged(removed_there=[photo.name])
    assert study.photos == [photo]
