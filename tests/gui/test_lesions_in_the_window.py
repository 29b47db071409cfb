import shutil

import numpy as np
from PySide6.QtCore import Qt

from drusenstudio.exchange.exporting.formats.pdf import write_report
from drusenstudio.gui.app import wait_for
from drusenstudio.gui.grading.lesions_menu import LesionsDialog
from drusenstudio.labels import ATROPHY, DRUSEN
from tests.gui.driving import colour_at, press, stroke
from tests.helpers import FIXTURES, spot


def turn_on(window, *built_in, own=""):
    press(window, "Ctrl+Shift+Y")
    dialog = window.findChildren(LesionsDialog)[-1]
    for lesion, item in dialog.items.items():
        item.setCheckState(Qt.CheckState.Checked if lesion in built_in else Qt.CheckState.Unchecked)
    dialog.own.setText(own)
    dialog.accept()
    window.activateWindow()
    wait_for(window)


def test_a_second_lesion_is_painted_beside_approved_drusen(window):
    session, panel = window.workspace.session, window.workspace.grading.results
    study, photo = session.study, session.photo
    assert not panel.lesions.isVisible()
    press(window, "Return", "Left")
    drusen = study.approval(photo).mask()
    turn_on(window, ATROPHY, own="Scar & <b>")
    assert panel.lesions.rows[ATROPHY].state.text() == "not graded"

    press(window, "F6")
    untouched = session.sheet.layers[DRUSEN].prediction, session.sheet.layers[DRUSEN].result
    row, col = session.sheet.geometry.fovea
    before = colour_at(window, row, col + 18)
    stroke(window, (row, col - 20), (row, col + 20))
    wait_for(window)
    assert session.sheet.layers[DRUSEN].prediction is untouched[0]
    assert session.sheet.layers[DRUSEN].result is untouched[1]
    assert colour_at(window, row, col + 18) != before
    assert not study.marks(photo).any()

    assert "central atrophy" in panel.answers.proposal.text()
    shown = session.sheet.mask()
    press(window, "Return", "Left")
    approval = study.approval(photo)
    assert list(approval.lesions) == [DRUSEN, ATROPHY]
    assert np.array_equal(approval.mask(), drusen)
    assert np.array_equal(approval.mask(ATROPHY), shown)
    assert study.grading.observations(photo).late_amd is None
    panel.answers.confirm.click()
    wait_for(window)
    assert study.grading.observations(photo).late_amd == "central atrophy"
    assert (panel.lines["Beckman"].text(), panel.answers.confirm.isVisible()) == ("Late AMD", False)

    press(window, "Ctrl+Shift+R", "Return")  # reopening does not turn "not graded" into "absent"
    assert list(study.approval(photo).lesions) == [DRUSEN, ATROPHY]
    press(window, "Ctrl+4")
    assert window.workspace.clusters.lesion.box.currentText() == "Geographic atrophy"
    turn_on(window)
    assert (session.lesions, session.lesion) == ([DRUSEN], DRUSEN)


def test_drusen_can_be_left_not_graded(window, tmp_path):
    session = window.workspace.session
    photo = session.photo
    turn_on(window, "haemorrhage")
    press(window, "Alt+N", "F6", "Return", "Left")
    assert list(session.study.approval(photo).lesions) == ["haemorrhage"]
    assert window.workspace.grading.results.lines["Beckman"].text() == "–"
    assert not window.workspace.grading.approve.isEnabled()
    write_report(session.study, photo, tmp_path / "eye.pdf")
    assert b"/Count 3" in (tmp_path / "eye.pdf").read_bytes()  # pages


def test_agreement_follows_the_chosen_lesion(window):
    session, tab = window.workspace.session, window.workspace.agreement
    study, photo = session.study, session.photo
    study.add_lesion(ATROPHY)
    for grader in ("A", "B"):
        with study.graders.working_as(grader):
            study.grading.import_mask(photo, spot(photo.shape, 450, 500, 30), lesion=ATROPHY)
    session.catch_up()
    press(window, "Ctrl+5")
    assert (tab.pairs.rowCount(), "for drusen" in tab.pane.notice) == (0, True)
    press(window, "F6")
    assert (tab.pairs.rowCount(), tab.pane.picture.isVisible()) == (1, True)


def test_an_upgrade_is_announced_once(window, tmp_path):
    old = shutil.copytree(FIXTURES / "study", tmp_path / "old")
    window.open_study(old)
    assert str(old / "study.format-1.sqlite") in window.banner.text()
    window.open_study(old)
    assert window.banner.text() == ""
