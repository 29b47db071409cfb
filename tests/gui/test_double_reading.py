from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractItemView,
    QComboBox,
    QDialogButtonBox,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QWidget,
)

from drusenstudio.gui.app import wait_for
from drusenstudio.gui.review.reading_dialog import HIDE_IDENTITY, SECOND, ReadingDialog
from drusenstudio.gui.review.settle_dialog import SettleDialog
from drusenstudio.study import Masking
from tests.gui.driving import press
from tests.helpers import spot


def disagree(window):
    """Have "Grader" and B differ on the pigment of each photograph."""
    session = window.workspace.session
    study = session.study
    for grader in ("Grader", "B"):
        for photo in study.photos:
            with study.graders.working_as(grader):
                study.observe(photo, pigment=grader == "B")
                study.grading.import_mask(photo, spot(photo.shape, 440, 560, 30))
    study.learning.frozen = True
    session.catch_up()
    wait_for(window)


def texts(widget):
    """Whatever a widget says, in its cells and tooltips too."""
    found = [widget.toolTip(), widget.windowTitle()]
    if isinstance(widget, QLabel | QLineEdit):
        found.append(widget.text())
    if isinstance(widget, QPlainTextEdit):
        found.append(widget.toPlainText())
    if isinstance(widget, QAbstractItemView | QComboBox) and (model := widget.model()):
        for row in range(model.rowCount()):
            cells = (model.index(row, column) for column in range(16))
            roles = Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole
            found += [str(cell.data(role)) for cell in cells if cell.isValid() for role in roles]
    return found


def test_no_tab_shows_identity_to_a_grader_who_is_masked_to_it(window):
    study, tabs = window.workspace.session.study, window.workspace.tabs
    for number, photo in enumerate(study.photos):
        study.describe(photo, subject="SECRET", date=f"1999-08-1{number}", visit=f"VISIT{number}")
    disagree(window)

    def leaks():
        found = set()
        for index in range(tabs.count()):
            tabs.setCurrentIndex(index)
            wait_for(window)
            shown = [
                x for one in window.findChildren(QWidget) if one.isVisible() for x in texts(one)
            ]
            secrets = "SECRET", "1999", "VISIT", "simulated_"
            found |= {text for text in shown if any(secret in text for secret in secrets)}
        return found

    assert leaks()
    press(window, "Ctrl+Shift+H")
    assert leaks() == set()


def test_the_dialog_sets_up_worklists_and_masking(window):
    study = window.workspace.session.study
    press(window, "Ctrl+D")
    dialog = window.findChild(ReadingDialog)
    ok = dialog.buttons.button(QDialogButtonBox.StandardButton.Ok)
    dialog.new_name.setFocus()
    QTest.keyClicks(dialog.new_name, "Ann\r")
    assert (ok.isEnabled(), "second reader" in dialog.outcome.text()) == (False, True)
    dialog.tick(0, SECOND, True)
    dialog.tick(1, HIDE_IDENTITY, True)
    dialog.primary.setCurrentText("Ann")
    assert study.worklists.plan is None
    ok.click()
    wait_for(window)
    assert [len(study.worklists.of(name)) for name in ("Ann", "Grader")] == [3, 1]
    assert study.graders.masking_of("Ann") == Masking(graders=True, identity=True)
    assert study.readings.primary == "Ann"


def test_settling_asks_for_the_answer_and_a_third_name_then_moves_on(window):
    space, study = window.workspace, window.workspace.session.study
    tab, (_, second, third) = space.agreement, study.photos
    disagree(window)
    space.tabs.setCurrentWidget(tab)
    tab.open_disagreement(second)
    wait_for(window)
    press(window, "Alt+1")
    dialog = window.findChild(SettleDialog)
    dialog.name.setText("C")
    assert not dialog.settle.isEnabled()
    dialog.boxes[0].setCurrentText("questionable")
    dialog.settle.click()
    wait_for(window)
    assert study.approval(second, "C").observed.pigment == "questionable"
    assert (len(tab.queue.rows), space.session.photo, study.grader) == (2, third, "Grader")
