"""No key changes what the grader cannot see, or has approved."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from drusenstudio.grading.observations import Observations
from drusenstudio.gui.qt_setup import application
from tests.gui.driving import press
from tests.helpers import planted, spot


def test_answer_keys_work_only_on_an_open_photograph_in_the_grading_tab(window):
    study, photo = window.workspace.session.study, window.workspace.session.photo
    press(window, "Ctrl+2", "Alt+J", "Ctrl+1", "Alt+I", "Return", "Left", "Alt+J", "Alt+Q")
    press(window, "Ctrl+4", "Ctrl+Shift+R")
    assert study.grading.observations(photo) == Observations(pigment=False)
    assert study.approval(photo)


def test_a_hidden_outline_is_shown_before_it_can_be_approved(window):
    study, photo = window.workspace.session.study, window.workspace.session.photo
    press(window, "P", "Return", "Return")
    assert (study.approval(photo), window.workspace.grading.canvas.show_mask) == (None, True)


def test_typing_that_misses_a_box_changes_nothing(window):
    session = window.workspace.session
    study, photo, before = session.study, session.photo, session.study.revision
    for typed in ("visit1", "7", "Right eye: WQJZ tky"):
        QTest.keyClicks(application().focusWidget(), typed)
        press(window, "Return")
        assert (study.revision, session.photo) == (before, photo)
        assert "press Return again" in window.status.text()
    press(window, "Return", "Left")
    QTest.keyClicks(application().focusWidget(), "Right")
    assert study.approval(photo)


def test_escape_drops_what_was_typed(window):
    field = window.workspace.grading.results.form.texts["subject"]
    press(window, "F2")
    QTest.keyClicks(field, "dd")
    QTest.keyClick(field, Qt.Key.Key_Escape)
    assert (field.hasFocus(), window.workspace.session.sheet.details.subject) == (False, "")


def test_an_imported_masks_ungradable_part_is_on_screen(window):
    session, unseen = window.workspace.session, spot((896, 1152), 700, 500, 40)
    session.change(lambda photo: session.study.grading.import_mask(photo, planted(photo), unseen))
    assert (session.sheet.marks == 3 * unseen).all()


def test_a_v_typed_on_another_tab_does_not_start_the_flicker(window):
    press(window, "V", "Ctrl+3")
    assert not window.workspace.visits.flicker.isChecked()
    press(window, "V")
    assert window.workspace.visits.flicker.isChecked()
