import gc
import os
import shutil
import subprocess
import sys
import threading
import weakref

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QEvent, QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QApplication

from drusenstudio import Study
from drusenstudio.errors import StudyError
from drusenstudio.gui.app import wait_for
from drusenstudio.gui.jobs import Lane
from drusenstudio.gui.qt_setup import application
from tests.gui.driving import colour_at, press, stroke
from tests.helpers import SAMPLES, ensemble_bytes


def test_a_stroke_lands_under_the_pointer_and_is_there_after_reopening(window, folder):
    stroke(window, (700, 400), (700, 500))
    press(window, "B")
    stroke(window, (200, 800), (260, 800))
    wait_for(window)
    assert window.status.text().startswith("Learnt from the drusen marks in")
    shown = window.workspace.session.sheet.mask()
    press(window, "Ctrl+W")
    window.open_study(folder)
    wait_for(window)
    sheet = window.workspace.session.sheet
    assert [sheet.marks[at] for at in ((700, 450), (230, 800), (450, 700))] == [1, 2, 0]
    assert np.array_equal(sheet.mask(), shown)
    assert np.argmax(colour_at(window, 700, 450)) == 1
    assert np.argmax(colour_at(window, 230, 800)) == 2
    assert np.argmax(colour_at(window, 740, 450)) == 0


def test_painting_is_true_after_zooming_and_panning(window):
    press(window, "+", "+")
    stroke(window, (450, 570), (400, 500), button=Qt.MouseButton.RightButton)
    wait_for(window)
    stroke(window, (500, 650))
    marks = window.workspace.session.sheet.marks
    assert np.argwhere(marks).mean(axis=0) == pytest.approx((499.5, 649.5), abs=1)


def test_eraser_undo_and_redo(window):
    session = window.workspace.session
    stroke(window, (700, 400), (700, 500))
    press(window, "E")
    stroke(window, (680, 450), (720, 450))
    seen = [session.sheet.marks[700, 450]]
    for keys in ("Ctrl+Z", "Ctrl+Z", "Ctrl+Y"):
        press(window, keys)
        seen.append(session.sheet.marks[700, 450])
    assert seen == [0, 1, 0, 1]


def test_approving_freezes_the_screen_and_goes_to_the_next(window):
    session = window.workspace.session
    first, shown = session.photo, session.sheet.mask()
    press(window, "Return")
    assert session.photo == session.study.photos[1]
    assert np.array_equal(session.study.approval(first).mask(), shown)
    press(window, "Left")
    stroke(window, (700, 400))
    assert not session.study.marks(first).any()
    press(window, "Ctrl+Shift+R")
    stroke(window, (700, 400))
    assert session.study.marks(first).any()


def test_the_brush_does_not_wait_and_a_late_overlay_stays_off_the_next_photograph(
    window, monkeypatch
):
    session, go = window.workspace.session, threading.Event()
    prediction = session.study.learning.prediction
    monkeypatch.setattr(
        session.study.learning, "prediction", lambda *given: go.wait(20) and prediction(*given)
    )
    for col in (400, 450, 500):
        stroke(window, (700, col))
    assert session.sheet.marks[700, [400, 450, 500]].all()
    window.workspace.photos.step(1)
    go.set()
    wait_for(window)
    assert np.array_equal(session.sheet.mask(), session.study.predict(session.photo) > 0.5)


def test_leaving_in_mid_stroke_keeps_the_stroke_on_its_own_photograph(window):
    stroke(window, (700, 400), (700, 500), release=False)
    press(window, "Right")
    study = window.workspace.session.study
    assert [bool(study.marks(photo).any()) for photo in study.photos] == [True, False, False]


def test_a_failed_save_stays_visible_and_shows_no_mark(window, monkeypatch):
    def full(*_):
        raise StudyError("the disk is full")

    monkeypatch.setattr(window.workspace.session.study.grading, "paint", full)
    stroke(window, (700, 400))
    wait_for(window)
    assert window.banner.isVisible()
    assert window.banner.text() == "the disk is full"
    assert not window.workspace.session.sheet.marks.any()


def test_dropped_files_are_added_and_bad_ones_named(window, tmp_path):
    (tmp_path / "bad.jpg").write_text("words")
    dragged = QMimeData()
    dragged.setUrls([QUrl.fromLocalFile(file) for file in (SAMPLES["hard"], tmp_path / "bad.jpg")])
    window.dropEvent(
        QDropEvent(
            QPointF(),
            Qt.DropAction.CopyAction,
            dragged,
            Qt.MouseButton.LeftButton,
            Qt.KeyboardModifier.NoModifier,
        )
    )
    wait_for(window)
    assert window.workspace.photos.view.model().rowCount() == 4
    assert "bad.jpg" in window.banner.text()


def test_the_clusters_tab_restores_a_version(window):
    session, tab, ensembles = window.workspace.session, window.workspace.clusters, []
    for col in (400, 500):
        stroke(window, (700, col))
        wait_for(window)
        ensembles.append(ensemble_bytes(session.study, session.photo))
    press(window, "Ctrl+4")
    assert tab.features.rowCount() > 0
    assert tab.margin_curve.yData[-1] == 1
    tab.versions.selectRow(1)
    press(window, "Ctrl+R")
    assert ensemble_bytes(session.study, session.photo) == ensembles[0]
    assert session.sheet.prediction.model.version == tab.versions.item(1, 0).data(0)
    press(window, "Ctrl+L")
    assert ensemble_bytes(session.study, session.photo) == ensembles[1]


def test_a_study_with_another_writer_opens_read_only(window, folder):
    press(window, "Ctrl+W")
    with Study.open(folder) as rival:
        window.open_study(folder)
        wait_for(window)
        stroke(window, (700, 400))
        assert "already open for writing" in window.banner.text()
        assert window.workspace.session.sheet.mask().any()
        assert not rival.marks(rival.photos[0]).any()


def test_the_newest_job_wins_and_no_failure_is_dropped(window):
    lane, started, go, ran, heard = Lane(window), threading.Event(), threading.Event(), [], []
    lane.failed.connect(lambda error: heard.append(type(error)))
    lane.submit(lambda: started.set() or go.wait(20) / 0, heard.append)
    started.wait(20)
    for number in range(3):
        lane.submit(lambda number=number: ran.append(number) or number, heard.append)
    go.set()
    while lane.busy:
        application().processEvents()
    lane.close()
    assert (ran, heard) == ([2], [ZeroDivisionError, 2])


def test_demo_without_a_display_writes_pictures_and_says_where(tmp_path):
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    said = subprocess.check_output(
        [sys.executable, "-m", "drusenstudio", "demo"], cwd=tmp_path, env=environment, text=True
    )
    out = tmp_path / "drusenstudio-demo"
    assert str(out / "window.png") in said
    assert len(list((out / "overlays").iterdir())) == len(SAMPLES)
    red, green, blue = np.asarray(Image.open(out / "window.png").convert("RGB")).astype(int).T
    assert ((red < 60) & (green > 200) & (blue > 220)).sum() > 500  # the prediction's outline


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="needs Xvfb")
def test_the_window_opens_on_a_real_display(folder, monkeypatch):
    monkeypatch.delenv("QT_QPA_PLATFORM")
    code = """
import sys
from drusenstudio.cli.main import main
from drusenstudio.gui.app import wait_for
from drusenstudio.gui.qt_setup import application
from PySide6.QtCore import QTimer
def look():
    window = next(one for one in application().topLevelWidgets() if hasattr(one, "workspace"))
    if not window.workspace:
        return QTimer.singleShot(50, application(), look)
    wait_for(window)
    print(application().platformName(), window.workspace.grading.caption.text())
    window.close()
QTimer.singleShot(0, application(), look)
sys.exit(main(["open", sys.argv[1]]))
"""
    said = subprocess.check_output(
        ["xvfb-run", "-a", sys.executable, "-c", code, folder], text=True, timeout=90
    )
    assert said.strip() == "xcb Unapproved outlines, from the starter model"


def test_a_closed_study_is_freed(window):
    press(window, "Ctrl+2", "Ctrl+3", "Ctrl+4", "Ctrl+5")
    study = weakref.ref(window.workspace.session.study)
    press(window, "Ctrl+W")
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    assert study() is None
