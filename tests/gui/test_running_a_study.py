import shutil
import threading
from itertools import product

from PySide6.QtCore import Qt, QUrl
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QInputDialog

from drusenstudio import Study
from drusenstudio.analysis.overview import Status
from drusenstudio.gui import backlog
from drusenstudio.gui.app import wait_for
from drusenstudio.gui.data.names_dialog import NamesDialog
from drusenstudio.gui.manual import Manual
from drusenstudio.gui.review.details_dialog import DetailsDialog
from drusenstudio.gui.review.overview_columns import COLUMNS
from drusenstudio.study import Masking
from tests.gui.driving import press
from tests.helpers import SAMPLES, planted


def texts(model, columns=1):
    cells = product(range(model.rowCount()), range(columns))
    return " ".join(model.index(*cell).data() for cell in cells)


def test_a_new_study_takes_a_name_and_reads_visits_from_file_names(window, tmp_path, monkeypatch):
    names = iter([(" ", True), ("Ann", True)])
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "new"), ""))
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, **__: next(names))
    press(window, "Ctrl+N")
    study = window.workspace.session.study
    assert study.grader == "Ann"
    window.add([shutil.copy(SAMPLES["soft"], tmp_path / "P7_OD_visit2.jpg")])
    wait_for(window)
    dialog = window.findChild(NamesDialog)
    while dialog.busy:
        QTest.qWait(1)
    assert dialog.preview.rows[0].details == {"subject": "P7", "eye": "right", "visit": "2"}
    assert not study.photos
    dialog.use.click()
    wait_for(window)
    assert "P7\nRight eye · visit 2\n○ New" in texts(window.workspace.photos.photos)

    window.activateWindow()
    wait_for(window)
    press(window, "Shift+F1")
    manual = window.findChild(Manual)
    manual.follow(QUrl("importing.md#matching"))
    assert manual.text.toPlainText().startswith("Importing")
    assert manual.text.verticalScrollBar().value() > 0


def test_the_overview_edits_filters_and_opens_and_masking_hides_names(window):
    workspace, session = window.workspace, window.workspace.session
    study, overview, listed = session.study, workspace.overview, workspace.photos
    first, second, third = study.photos
    study.learning.frozen = True
    with study.graders.working_as("Bea"):
        study.grading.import_mask(second, planted(second))
    press(window, "Ctrl+6")
    overview.table.selectAll()
    overview.edit.trigger()
    dialog = window.findChild(DetailsDialog)
    QTest.keyClicks(dialog.fields["date"], "01/02/2024")
    assert not dialog.apply.isEnabled()
    dialog.ticks["date"].setChecked(False)
    QTest.keyClicks(dialog.fields["subject"], "Zelda")
    dialog.apply.click()
    wait_for(window)
    assert {(row.subject, row.date) for row in study.library.listing()} == {("Zelda", "")}
    assert "Read by Bea" in texts(listed.photos)

    overview.statuses.picked.emit(Status.WAITING)
    overview.table.horizontalHeader().setSortIndicator(0, Qt.SortOrder.DescendingOrder)
    assert [one.listed.photo for one in overview.table.rows] == [third, first]
    overview.table.selectRow(0)
    overview.open.trigger()
    assert (session.photo, workspace.tabs.currentWidget()) == (third, workspace.grading)

    window.activateWindow()
    press(window, "Ctrl+F")
    QTest.keyClicks(listed.filter, "zelda")
    row = listed.view.visualRect(listed.photos.index(0))
    QTest.mouseClick(listed.view.viewport(), Qt.MouseButton.LeftButton, pos=row.center())
    assert (session.photo, window.focusWidget()) == (first, workspace.grading.canvas)

    study.worklists.set_up([study.grader], seed=1)
    session.start_over(lambda: setattr(study, "masking", Masking(graders=True, identity=True)))
    worklist = study.worklists.of()
    assert [row.photo for row in listed.photos.rows] == worklist
    assert (session.photo, listed.next_unapproved()) == tuple(worklist[:2])
    press(window, "Ctrl+6")
    shown = (
        texts(listed.photos) + texts(overview.table.model(), len(COLUMNS)) + listed.filter.text()
    )
    assert "Photo " in shown
    assert not any(word in shown.lower() for word in ("zelda", "simulated", "bea"))


def test_a_backlog_is_learnt_behind_the_first_overlay(window, monkeypatch):
    monkeypatch.setattr(backlog, "_MOST_WAITED_FOR", 0)
    session, go_on, retrain = window.workspace.session, threading.Event(), Study.retrain

    def held_up(study, report, progress):
        return retrain(study, report, lambda *count: (progress(*count), go_on.wait(60)))

    monkeypatch.setattr(Study, "retrain", held_up)
    session.study.grading.import_mask(other := session.study.photos[1], planted(other))
    session.catch_up()
    while not window.ready:
        QTest.qWait(1)
    waiting = window.busy, bool(session.study.retrains_due()), bool(session.sheet.prediction)
    go_on.set()
    assert waiting == (True, True, True)
    wait_for(window)
    assert not session.study.retrains_due()
