import shutil
import subprocess
import time

import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog

from drusenstudio import Study
from drusenstudio.exchange.exporting.dataset import Dataset, Options
from drusenstudio.exchange.exporting.formats import pdf
from drusenstudio.glaucoma.readings import Reading
from drusenstudio.gui.app import wait_for
from drusenstudio.gui.qt_setup import application
from drusenstudio.render.glaucoma import risk_in_words
from tests.glaucoma.cohorts import COHORT, examined_once, small_cohort  # noqa: F401
from tests.gui.driving import press


@pytest.fixture
def folder(tmp_path):
    """Disc crops of one subject: the right eye, the left eye, and the right eye a year later."""
    with Study.create(tmp_path / "study") as study:
        for number, eye, year in ((2, "right", 2020), (1, "left", 2020), (3, "right", 2021)):
            photo = study.add_photo(COHORT / f"simulated_0{number}.jpg")
            study.describe(photo, subject="a", eye=eye, date=f"{year}-01-01")
    return study.folder


def drag_cup_down(window, px):
    view = window.workspace.glaucoma.disc
    row, col = view.outlines.cup.outline(4)[1] + 0.5
    start, end = (
        view.mapFromScene(view.view.mapViewToScene(QPointF(col, row + x))) for x in (0, px)
    )
    QTest.mousePress(view.viewport(), Qt.MouseButton.LeftButton, pos=start)
    QTest.mouseMove(view.viewport(), end)
    QTest.mouseRelease(view.viewport(), Qt.MouseButton.LeftButton, pos=end)
    wait_for(window)


def test_a_dragged_cup_changes_the_measures_and_can_be_undone(window):
    press(window, "Ctrl+2")
    tab = window.workspace.glaucoma
    automatic, risk = tab.measures.texts(), tab.panel.risk.text()
    assert "% to " in risk
    assert "not a diagnosis" in tab.about.text()
    assert "than the other eye" in automatic["Asymmetry"]
    assert tab.eyes.fellow.isVisible()
    assert len(tab.measures.ratios.xData) == 2
    gain = 12 / tab.disc.outlines.disc.extent_px[0]
    drag_cup_down(window, 12)
    dragged = tab.measures.texts()
    wanted = float(automatic["Vertical ratio"]) + gain
    assert float(dragged["Vertical ratio"]) == pytest.approx(wanted, abs=0.02)
    assert dragged["ISNT rule"].startswith("broken: inferior")
    assert tab.panel.risk.text() != risk
    for keys, shown in (("Ctrl+Z", automatic), ("Ctrl+Y", dragged), ("Ctrl+Shift+A", automatic)):
        press(window, keys)
        assert tab.measures.texts() == shown
    QTest.keyPress(tab.disc, Qt.Key.Key_Space)
    assert not any(line.isVisible() for _, line in tab.disc.lines + tab.eyes.fellow.lines)
    QTest.keyRelease(tab.disc, Qt.Key.Key_Space)
    assert all(line.isVisible() for _, line in tab.disc.lines)
    press(window, "F11")
    assert (tab.disc.picture.image[..., 0] == tab.disc.picture.image[..., 2]).all()


def test_a_reading_is_approved_by_keys_and_only_in_its_own_tab(window):
    session, tab = window.workspace.session, window.workspace.glaucoma
    discs, first = session.study.glaucoma, session.photo
    press(window, "F6", "Ctrl+2", "Return")
    assert discs.reading(first) == Reading()
    press(window, "F7", "Shift+F6", "Return")
    assert (discs.reading(first).verdict, discs.reading(first).signs) == ("suspect", ["notch"])
    assert (session.photo != first, session.study.approval(first)) == (True, None)
    session.show(first)
    press(window, "F6", "F8")
    drag_cup_down(window, 12)
    assert (discs.reading(first).verdict, discs.corrected(first)) == ("suspect", None)
    press(window, "Ctrl+Shift+R", "F8")
    assert "glaucoma" in [tab.list.item(row, 4).text() for row in range(3)]


def test_the_list_puts_referrals_first_and_follows_the_prevalence(window):
    press(window, "Ctrl+2", "Ctrl+G")
    tab = window.workspace.glaucoma
    risks = [float(tab.list.item(row, 0).text()) for row in range(3)]
    assert risks == sorted(risks, reverse=True)
    assert ["refer" in tab.list.item(row, 1).text() for row in (0, 2)] == [True, False]
    tab.list.selectRow(0)
    wait_for(window)
    assert window.workspace.session.photo.name == tab.list.item(0, 3).text()
    tab.prevalence.setValue(30)
    wait_for(window)
    assert float(tab.list.item(2, 0).text()) > 3 * risks[2]
    assert "prevalence of 30.0%" in tab.panel.explanation.text()


@pytest.mark.usefixtures("examined_once")
def test_training_from_a_cohort_after_a_cancelled_try(window, tmp_path):
    press(window, "Ctrl+2", "Ctrl+T")
    dialog = window.findChild(QDialog)
    dialog.cohort.setText(str(small_cohort(tmp_path)))
    for cancel in (True, False):
        dialog.train.click()
        if cancel:
            dialog.chores.cancel()
        while dialog.chores.busy:
            time.sleep(0.01)
            wait_for(window)
        assert (dialog.results.rowCount(), dialog.use.isEnabled()) == (
            (0, False) if cancel else (2, True)
        )
    dialog.use.click()
    wait_for(window)
    assert "Plain SVM" in window.workspace.glaucoma.about.text()


def test_a_removal_does_not_move_the_selection_to_other_eyes(window):
    press(window, "Ctrl+2")
    study, table = window.workspace.session.study, window.workspace.glaucoma.list
    table.selectRow(1)
    window.chores.start("Removing", lambda _: study.remove_photo(study.photos[0]))
    wait_for(window)
    assert (table.rowCount(), table.selected()) == (2, [])


def test_closing_the_study_stops_a_cohorts_training(window):
    press(window, "Ctrl+2", "Ctrl+T")
    dialog = window.findChild(QDialog)
    dialog.cohort.setText(str(COHORT / "cohort.csv"))
    dialog.columns.setText("iop")
    dialog.train.click()
    window.close()
    assert not dialog.chores.busy


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler")
@pytest.mark.parametrize("identified", [True, False])
def test_the_reports_glaucoma_page_gives_dates_only_with_names(folder, tmp_path, identified):
    application()
    with Study.open(folder) as study:
        photo = study.photos[0]
        study.glaucoma.read(photo, verdict="suspect", notch=True)
        risk = risk_in_words(study.glaucoma.finding(photo))
        options = Options(unapproved=True, identified=identified)
        pdf.write(Dataset(study, options, study.library.listing(photo)), tmp_path, None)
    text = subprocess.check_output(["pdftotext", *tmp_path.glob("*.pdf"), "-"], text=True)
    page = text.split("\f")[-2]
    for expected in (risk, "right eye", "suspect, notch (unapproved)", "than the other eye"):
        assert expected in page
    assert ("2021-01-01" in page, "After 366 days" in page) == (identified, not identified)
