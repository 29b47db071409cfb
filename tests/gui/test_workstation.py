import shutil
import subprocess
from collections import Counter

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QInputDevice, QPointingDevice, QTabletEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog, QFileDialog
from scipy import ndimage

from drusenstudio.gui.app import wait_for
from drusenstudio.gui.qt_setup import application
from drusenstudio.gui.window import MainWindow
from tests.gui.driving import colour_at, on_screen, press, stroke


def largest_druse(window):
    labels, _ = ndimage.label(window.workspace.session.sheet.mask(), np.ones((3, 3)))
    druse = labels == 1 + np.bincount(labels.ravel())[1:].argmax()
    return druse, np.unravel_index(ndimage.distance_transform_edt(druse).argmax(), druse.shape)


@pytest.mark.parametrize(("key", "mark"), [("A", 1), ("X", 2)])
def test_a_click_accepts_or_rejects_a_whole_druse(window, key, mark):
    druse, middle = largest_druse(window)
    press(window, key)
    stroke(window, middle)
    marks = window.workspace.session.sheet.marks
    assert (marks[druse] == mark).all()
    assert np.count_nonzero(marks) < 2 * druse.sum()


def test_a_lassoed_druse_is_measured_cut_joined_and_sized(window):
    session, area = window.workspace.session, window.workspace.grading.results.lines["Area"]
    before = area.text()
    press(window, "L")
    stroke(window, (580, 520), (580, 640), (620, 640), (620, 520))
    assert int(session.sheet.marks.sum()) == pytest.approx(40 * 120, rel=0.1)
    press(window, "S")
    assert area.text() != before
    grading, painted = window.workspace.grading, area.text()

    def apart():
        wait_for(window)
        return session.sheet.chosen.druse_at(600, 540) != session.sheet.chosen.druse_at(600, 620)

    assert not apart()
    stroke(window, (540, 560), (660, 600))
    assert apart()
    assert area.text() == painted
    press(window, "Shift+S")
    stroke(window, (600, 560), (600, 600))
    assert not apart()
    press(window, "Ctrl+Z", "Shift+O", "F", "Shift+G")
    assert apart()
    largest = session.sheet.chosen.result.grid.largest
    middle = grading.canvas.view.viewRect().center()
    assert (middle.y(), middle.x()) == pytest.approx((largest.row, largest.col), abs=1)
    press(window, "0", "M")
    red, green, blue = colour_at(window, 600, 620)
    assert min(red, blue) > green  # a large druse is filled with magenta
    grading.canvas.hovered.emit(QPointF(620, 600))
    assert grading.size_tag.item.isVisible()
    assert grading.size_tag.item.toPlainText().endswith("µm, large")


def test_the_pen_has_pressure_and_an_eraser_end(window):
    def touch(kind, pressure):
        pen = QPointingDevice(
            "pen", 1, QInputDevice.DeviceType.Stylus, kind, QInputDevice.Capability.Pressure, 1, 1
        )
        at, left = QPointF(on_screen(window, 700, 400)), Qt.MouseButton.LeftButton
        event = QTabletEvent(
            QEvent.Type.TabletPress,
            pen,
            at,
            at,
            pressure,
            0,
            0,
            0,
            0,
            0,
            Qt.KeyboardModifier.NoModifier,
            left,
            left,
        )
        application().sendEvent(window.workspace.grading.canvas.viewport(), event)
        stroke(window, (700, 400))
        return int(window.workspace.session.sheet.marks.sum())

    press(window, *"]" * 8)
    light, firm = (touch(QPointingDevice.PointerType.Pen, pressure) for pressure in (0.5, 1))
    assert firm == pytest.approx(4 * light, rel=0.1)
    um_per_px = window.workspace.session.sheet.geometry.um_per_px
    assert 2 * np.sqrt(firm / np.pi) * um_per_px == pytest.approx(500, rel=0.03)
    assert touch(QPointingDevice.PointerType.Eraser, 1) == 0


def test_views_differ_and_space_hides_the_overlay(window):
    seen = set()
    for key in "54321":
        press(window, key)
        seen.add(colour_at(window, *largest_druse(window)[1]))
    assert len(seen) == 5
    plain = colour_at(window, 700, 400)
    stroke(window, (700, 400))
    for send, bare in ((QTest.keyPress, True), (QTest.keyRelease, False)):
        send(window.workspace.grading.canvas, Qt.Key.Key_Space)
        window.workspace.grading.canvas.leaveEvent(None)
        wait_for(window)
        assert (colour_at(window, 700, 400) == plain) == bare


def test_dragging_the_fovea_moves_the_grid(window):
    session = window.workspace.session
    press(window, "K")
    stroke(window, session.sheet.geometry.fovea, (480, 620))
    wait_for(window)
    assert session.study.grading.geometry(session.photo).fovea == pytest.approx((480, 620), abs=2)
    centre = window.workspace.grading.guides.grid.boundingRect().center()
    assert (centre.y(), centre.x()) == pytest.approx((480, 620), abs=2)


def test_typing_a_subject_approves_nothing_and_can_be_filtered_on(window):
    workspace = window.workspace
    press(window, "F2")
    QTest.keyClicks(application().focusWidget(), "<b>Ward 7")
    QTest.keyClick(application().focusWidget(), Qt.Key.Key_Return)
    press(window, "Alt+W", "Right", "Ctrl+4", "Return")
    study = workspace.session.study
    assert [(row.subject, row.status) for row in study.library.listing()[:2]] == [
        ("<b>Ward 7", "new"),
        ("", "new"),
    ]
    assert study.grading.observations(study.photos[0]).late_amd is False
    workspace.photos.filter.setText("ward left")
    assert [row.photo for row in workspace.photos.photos.rows] == study.photos[
        :2
    ]  # and the open one


def test_every_menu_entry_has_its_own_shortcut(window):
    actions = [
        one for title in window.menuBar().actions() for one in title.menu().actions() if one.text()
    ]
    assert [one.text() for one in actions if one.shortcut().isEmpty()] == []
    keys = Counter(key.toString() for one in actions for key in one.shortcuts())
    assert [key for key, uses in keys.items() if uses > 1] == []
    press(window, "F1")
    assert window.findChild(QDialog).windowTitle() == "Shortcuts"


def test_visits_are_compared_or_the_tab_says_what_is_missing(window):
    study, tab = window.workspace.session.study, window.workspace.visits
    press(window, "Ctrl+3")
    assert "enter its subject" in tab.note.text()
    for photo in study.photos[::2]:
        study.describe(photo, subject="a")
    press(window, "Ctrl+1", "Ctrl+3", "V")
    assert len(tab.curve.yData) == 2
    assert tab.table.item(1, 7).text() == "unapproved"
    assert not tab.panes[1].isVisible()


def test_recent_studies_are_remembered(window, folder):
    window.close()
    again = MainWindow()
    again.show()
    again._start.recent.cellClicked.emit(0, 0)
    assert again.workspace.session.study.folder == folder
    again.close()


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler")
def test_the_report_has_a_page_on_drusen_and_one_on_the_disc_and_says_it_is_unapproved(
    window, tmp_path, monkeypatch
):
    session = window.workspace.session
    session.study.describe(session.photo, subject="<i>7</i>")
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "eye.pdf"), ""))
    press(window, "Ctrl+P")
    text = " ".join(
        subprocess.check_output(["pdftotext", tmp_path / "eye.pdf", "-"], text=True).split(" ")
    )
    area = session.study.measure(session.photo).grid.total.area_mm2
    assert text.count("\f") == 2
    for expected in (
        "UNAPPROVED",
        "<i>7</i>",
        f"{area:.3f}",
        "disc-to-fovea",
        "starter model",
        "Given on approval",
    ):
        assert expected in text
