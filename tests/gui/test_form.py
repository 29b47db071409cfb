"""The form in the window: its own fields, required answers, undo, the ruler and masked identity."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from drusenstudio.gui.app import wait_for
from drusenstudio.gui.grading.form_dialog import FormDialog
from drusenstudio.gui.grading.missing_answers import MissingAnswers
from drusenstudio.study import Masking
from tests.gui.driving import press, stroke


def test_a_required_field_is_asked_for_frozen_and_amended(window):
    tab, session = window.workspace.grading, window.workspace.session
    study, photo = session.study, session.photo
    tab.edit_form.trigger()
    dialog = window.findChild(FormDialog)
    dialog.name.setText("<b>Acuity")
    dialog.add.click()
    assert "two or more answers" in dialog.problem.text()
    dialog.kind.setCurrentText("number")
    dialog.add.click()
    last = dialog.listed.topLevelItem(dialog.listed.topLevelItemCount() - 1)
    last.setCheckState(0, Qt.CheckState.Checked)
    dialog.reject()

    tab.approve.trigger()
    asking = window.findChild(MissingAnswers)
    QTest.keyClicks(asking.boxes["field_b_acuity"].field, "0,5")
    assert study.approval(photo) is None
    asking.approve.click()
    assert study.approval(photo).observed.get("field_b_acuity") == 0.5

    session.show(photo)
    wait_for(window)
    box = tab.results.answers.boxes["late_amd"]
    assert not box.isEnabled()
    assert tab.results.lines["Beckman"].text() == "At least intermediate: answer Late AMD"
    tab.results.answers.amend.click()
    box.next_answer()
    wait_for(window)
    assert tab.results.lines["Beckman"].text() == "Intermediate AMD"
    assert [one.observed.late_amd for one in study.grading.approvals(photo)] == [None, False]


def test_undo_goes_back_through_an_approval_a_comment_and_a_landmark(window):
    session = window.workspace.session
    study, photo, found = session.study, session.photo, session.sheet.geometry.fovea
    press(window, "K")
    stroke(window, found, (found[0] + 40, found[1]))
    press(window, "Alt+M")
    QTest.keyClicks(window.focusWidget(), "hazy")
    window.workspace.grading.approve.trigger()  # with the comment still being typed
    assert session.sheet.mask() is not None, "the next photograph was made ready"
    assert [one.observed.comment for one in study.grading.approvals(photo)] == ["hazy"]
    wait_for(window)
    press(window, "Ctrl+Z")
    assert (session.photo, study.approval(photo)) == (photo, None)
    press(window, "Ctrl+Z", "Ctrl+Z")
    assert (session.sheet.observed.comment, session.sheet.geometry.fovea) == (None, found)
    press(window, "Ctrl+Y", "Ctrl+Y", "Ctrl+Y")
    assert study.approval(photo).geometry.fovea[0] == pytest.approx(found[0] + 40, abs=3)


def test_the_ruler_measures_an_approved_photograph_whose_identity_is_masked(window):
    tab, session = window.workspace.grading, window.workspace.session
    session.change(lambda photo: session.study.describe(photo, subject="Ward 7", um_per_px=10))
    session.change(session.study.approve)
    session.start_over(lambda: setattr(session.study, "masking", Masking(identity=True)))
    wait_for(window)
    subject = tab.results.form.texts["subject"]
    assert (subject.isVisible(), subject.text()) == (False, "")
    press(window, "Shift+M")
    stroke(window, (300, 300), (600, 700))
    length, unit = tab.canvas.tool.label.toPlainText().split()
    assert (float(length), unit) == (pytest.approx(5, abs=0.04), "mm")
