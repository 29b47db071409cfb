"""Frozen observations, a study's own questions, summaries, and undo in the model."""

import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from drusenstudio import Study
from drusenstudio.errors import InputError
from drusenstudio.grading.observations import Observations
from drusenstudio.grading.staging import Range
from drusenstudio.render.wording import stage_in_words, stages
from tests.helpers import FIXTURES, planted, spot


@pytest.fixture
def approved(study, photo):
    study.grading.import_mask(photo, planted(photo))
    return photo


def test_observing_an_approved_photograph_amends_it_and_leaves_who_decides(study, approved):
    with study.graders.working_as("Bea"):
        study.grading.import_mask(approved, spot(approved.shape, 400, 500, 20))
    deciding = study.grading.deciding_grader(approved)
    for grader in (study.grader, "Bea", study.grader):
        with study.graders.working_as(grader):
            study.observe(approved, pigment=not study.grading.observations(approved).pigment)
        assert study.grading.deciding_grader(approved) == deciding
    own = [one for one in study.grading.approvals(approved) if one.grader == study.grader]
    assert [one.observed.pigment for one in own] == [None, True, False]
    assert all(np.array_equal(one.mask(), planted(approved)) for one in own)


def test_the_stage_says_what_is_known_and_what_is_needed(study, approved):
    for answers, words in (
        ({}, "At least intermediate: answer Late AMD"),
        ({"late_amd": "questionable"}, "At least intermediate: Late AMD is questionable"),
        (
            {"late_amd": False, "drusen_size": "medium"},
            "Early or intermediate AMD: answer Pigment change",
        ),
        ({"pigment": "questionable"}, "Early or intermediate AMD: Pigment change is questionable"),
        ({"pigment": False}, "Early AMD"),
    ):
        study.observe(approved, **answers)
        result = study.measure(approved)
        assert stages(result, None)["Beckman"] == words
        (summary,) = study.grading.summaries()
        assert (summary.stage, summary.area_mm2) == (result.stage, result.grid.total.area_mm2)
    assert stage_in_words(Range(0, 4)) == "Not yet known"


def test_own_questions_are_checked_required_and_retired(study, photo):
    form = study.grading.form
    form.add("Media opacity", "choice", ["None", "Dense"], required=True)
    form.add("Acuity", "number")
    form.require("Late AMD")
    assert [x.name for x in study.grading.missing_answers(photo)] == [
        "late_amd",
        "field_media_opacity",
    ]
    for wrong in ({"Acuity": "6/9"}, {"Acuity": np.nan}, {"Media opacity": 1}, {"colour": "red"}):
        with pytest.raises(InputError):
            study.observe(photo, **wrong)
    for label, kind in (("Acuity", "text"), ("Late AMD", "text"), ("acuity!", "number")):
        with pytest.raises(InputError, match="another name"):
            form.add(label, kind)
    study.observe(photo, field_media_opacity="dense", Acuity=0, gradable=False, query=True)
    form.retire("Acuity")
    assert study.grading.missing_answers(photo) == []
    assert study.grading.queries() == {photo.id: {study.grader: ""}}
    assert study.grading.observations(photo).own == (
        ("field_acuity", 0.0),
        ("field_media_opacity", "Dense"),
    )


def test_questions_and_their_answers_merge_in_either_order(study, approved, tmp_path):
    with Study.open(shutil.copytree(study.folder, tmp_path / "copy"), "Bea") as copy:
        study.grading.form.add("Acuity", "number")
        copy.grading.form.add("Note", "text")
        copy.grading.form.add("Acuity", "number", required=True)
        study.observe(approved, Acuity=0.3)
        copy.observe(approved, Note="hazy")
        before = shutil.copytree(study.folder, tmp_path / "before")
        study.merge(copy.folder)
        copy.merge(before)
        assert study.grading.form.questions() == copy.grading.form.questions()
        for one in (study, copy):
            assert one.grading.form.question("Acuity").required
            assert one.approval(approved, study.grader).observed.get("field_acuity") == 0.3
            with one.graders.working_as("Bea"):
                assert one.grading.observations(approved).get("field_note") == "hazy"


def test_every_edit_is_undone_and_redone_in_order(study, approved):
    def state():
        approval = study.approval(approved)
        return (
            study.library.details(approved),
            study.grading.observations(approved),
            study.marks(approved).sum(),
            approval and (approval.mask().sum(), approval.geometry),
        )

    edits, states = study.grading.edits, [state()]
    for change in (
        lambda: study.observe(approved, drusen_type="hard"),
        lambda: study.reopen(approved),
        lambda: study.describe(approved, subject="7", fovea=(400, 500)),
        lambda: study.paint(approved, spot(approved.shape, 300, 500, 9), "drusen"),
        lambda: study.grading.import_mask(approved, spot(approved.shape, 300, 500, 30)),
    ):
        with edits.recording(approved):
            change()
        states.append(state())
    for expected in reversed(states[:-1]):
        assert edits.undo(approved)
        assert state() == expected
    assert edits.undo(approved) is None
    for expected in states[1:]:
        assert edits.redo(approved)
        assert state() == expected
    study.remove_photo(approved)
    assert study.grading.summaries() == []


def test_undo_leaves_what_someone_else_has_changed_since(study, photo):
    edits = study.grading.edits
    for change in ({"date": "2024-02-01"}, {"subject": "7"}):
        with edits.recording(photo):
            study.describe(photo, **change)
    with study.graders.working_as("Bea"):
        study.describe(photo, subject="8")
        assert edits.undo(photo) is None
    edits.undo(photo)
    details = study.library.details(photo)
    assert (details.subject, details.date) == ("8", "")


def test_a_prepared_approval_is_not_used_once_the_photograph_has_changed(study, photo):
    shown = study.learning.prediction(photo)
    study.grading.get_ready(photo, shown)
    study.paint(photo, spot(photo.shape, 300, 500, 30), "drusen")
    study.approve(photo, shown)
    assert study.approval(photo).mask()[300, 520]
    study.reopen(photo)
    study.grading.get_ready(photo, shown)
    study.observe(photo, late_amd=True)
    study.approve(photo, shown)
    assert study.approval(photo).observed == Observations(late_amd=True)
    assert study.grading.summaries()[0].stage == Range(4, 4)


@pytest.mark.parametrize("read_only", [True, False])
def test_an_upgraded_approval_keeps_its_answers_and_gains_a_summary(tmp_path, read_only):
    folder = shutil.copytree(FIXTURES / "study", tmp_path / "old")
    with closing(sqlite3.connect(folder / "study.sqlite")) as released, released:
        released.execute(
            "REPLACE INTO observations SELECT id, photo, grader, ? FROM approvals "
            "WHERE reopened IS NULL",
            ['{"late_amd": true}'],
        )
    with Study.open(folder, read_only=read_only) as study:
        photo = study.photos[1]
        (summary,) = (one for one in study.grading.summaries() if one.grader == study.grader)
        assert (summary.stage, summary.area_mm2) == (Range(4, 4), pytest.approx(900 * 0.025**2))
        if not read_only:
            study.grading.summaries(lambda *_: pytest.fail("it was measured again"))
            study.reopen(photo)
            study.observe(photo, late_amd=False)
        assert study.grading.approvals(photo)[-1].observed.late_amd is True
