import time

import pytest
from PySide6.QtWidgets import QDialog

from drusenstudio.bundled import SAMPLE_DATA
from drusenstudio.gui.app import wait_for
from tests.gui.driving import press


def test_a_corrected_cup_changes_the_ratio_and_is_kept(window, folder):
    press(window, "Ctrl+2")
    tab = window.workspace.glaucoma
    automatic = tab.panel.ratio.text()
    assert tab.panel.risk.text() == "Risk withheld"
    assert "simulated" in tab.panel.about.text()
    assert "not a diagnosis" in tab.panel.about.text()
    tab.disc.cup.setAngle(tab.disc.disc.angle(), finish=False)
    tab.disc.cup.setSize(tab.disc.disc.size() * 0.9)
    press(window, "Ctrl+W")
    window.open_study(folder)
    press(window, "Ctrl+2")
    tab = window.workspace.glaucoma
    assert tab.panel.ratio.text().endswith("0.90")
    press(window, "Ctrl+Shift+A")
    assert tab.panel.ratio.text() == automatic


def test_the_list_sorts_and_opens_the_row_that_is_chosen(window):
    press(window, "Ctrl+2", "Ctrl+G")
    table = window.workspace.glaucoma.list
    table.sortByColumn(1, table.horizontalHeader().sortIndicatorOrder().DescendingOrder)
    ratios = [float(table.item(row, 1).text()) for row in range(3)]
    assert ratios == sorted(ratios, reverse=True)
    table.selectRow(2)
    wait_for(window)
    assert window.workspace.session.photo.name == table.item(2, 0).text()
    assert len(table.selected()) == 1


@pytest.mark.parametrize("cancel", [True, False])
def test_training_from_a_cohort(window, cancel):
    press(window, "Ctrl+2", "Ctrl+T")
    dialog = window.findChild(QDialog)
    dialog.cohort.setText(str(SAMPLE_DATA / "cohort/cohort.csv"))
    dialog.columns.setText("iop")
    dialog.train.click()
    if cancel:
        dialog.chores.cancel()
    while dialog.chores.busy:
        time.sleep(0.01)
        wait_for(window)
    assert dialog.results.rowCount() == (0 if cancel else 3)
    dialog.use.click()
    wait_for(window)
    assert ("with iop as" in str(window.workspace.session.study.glaucoma.model)) != cancel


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
    dialog.cohort.setText(str(SAMPLE_DATA / "cohort/cohort.csv"))
    dialog.columns.setText("iop")
    dialog.train.click()
    window.close()
    assert not dialog.chores.busy
