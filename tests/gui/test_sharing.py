import shutil
import subprocess
import threading

import numpy as np
import pytest
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QInputDialog

from drusenstudio.gui.app import wait_for
from drusenstudio.gui.data.export_dialog import ExportDialog
from tests.gui.driving import press, stroke
from tests.helpers import run, table


def work_as(window, monkeypatch, name):
    monkeypatch.setattr(QInputDialog, "getItem", lambda *_: (name, True))
    press(window, "Ctrl+U")


def test_two_graders_are_compared_settled_and_exported(window, monkeypatch, tmp_path):
    session, tab = window.workspace.session, window.workspace.agreement
    photo = session.photo
    press(window, "Return", "Left")
    work_as(window, monkeypatch, "B")
    press(window, "Ctrl+B")
    assert not session.sheet.mask().any()
    stroke(window, (700, 400))
    press(window, "Return", "Ctrl+5")
    assert "blinded" in tab.pane.notice
    work_as(window, monkeypatch, "C")
    tab.pages.setCurrentWidget(tab.panel)
    wait_for(window)
    assert tab.figures.item(0, 1).text() == "0.000 (n=1)"
    press(window, "Alt+4")
    first, second, settled = (one.mask() for one in session.study.grading.approvals(photo))
    assert np.array_equal(settled, first | second)
    monkeypatch.setattr(ExportDialog, "exec", lambda _: True)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "out"), ""))
    press(window, "Ctrl+E")
    assert [row["grader"] for row in table(tmp_path / "out/manifest.csv")] == ["C"]


def test_the_command_line_writes_a_report_beside_the_open_window(window, folder, tmp_path):
    press(window, "Return")
    assert run("export", folder, "--format", "pdf", "--out", tmp_path / "out") == 0
    (report,) = (tmp_path / "out").iterdir()
    assert report.name.startswith("photo_")
    assert report.read_bytes().startswith(b"%PDF")


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs poppler")
def test_an_exported_report_names_nobody(window, folder, tmp_path):
    session = window.workspace.session
    session.study.describe(session.photo, subject="SECRET", date="1999-08-17")
    press(window, "Return")
    assert run("export", folder, "--format", "pdf", "--out", tmp_path / "out") == 0
    text = subprocess.check_output(["pdftotext", *tmp_path.glob("out/*"), "-"], text=True)
    assert "Approved grading" in text
    assert not any(secret in text for secret in ("SECRET", "1999", "simulated_1"))


def test_the_grader_cannot_change_while_a_task_runs(window, monkeypatch):
    study, go = window.workspace.session.study, threading.Event()
    monkeypatch.setattr(QInputDialog, "getItem", lambda *_: ("B", True))
    window.chores.start("Importing", lambda _: go.wait())
    for keys in ("Ctrl+U", "Ctrl+B"):
        QTest.keySequence(window, QKeySequence(keys))
    go.set()
    wait_for(window)
    assert (study.grader, study.blinded) == ("Grader", False)


def test_agreement_follows_the_study_but_does_nothing_while_hidden(window):
    space, study = window.workspace, window.workspace.session.study
    first, _, last = study.photos

    def grade(_):
        for grader in "AB":
            with study.graders.working_as(grader):
                study.approve(last)

    press(window, "Ctrl+5")
    window.chores.start("Merging", grade)
    wait_for(window)
    assert space.session.photo == last
    press(window, "Ctrl+1", "Left", "Left")
    space.tabs.setCurrentWidget(space.agreement)
    press(window, "Ctrl+1", "Alt+1")
    assert (space.session.photo, study.approval(last)) == (first, None)


def test_the_demo_has_something_to_show_in_every_tab(window):
    press(window, "Ctrl+Shift+D", "Ctrl+3")
    space = window.workspace
    assert (space.visits.table.rowCount(), len(space.session.study.learning.clusters())) == (2, 2)
    press(window, "Ctrl+5")
    space.agreement.pages.setCurrentWidget(space.agreement.pairs)
    wait_for(window)
    assert space.agreement.pairs.rowCount() == 3
