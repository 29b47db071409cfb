import numpy as np
from PySide6.QtCore import Qt

from drusenstudio.gui.app import wait_for
from drusenstudio.gui.learning.controls import TeachersDialog
from drusenstudio.learning.trimming import Trim
from drusenstudio.study import Shift
from tests.gui.driving import colour_at, press, stroke


def test_a_trim_is_this_photographs_until_it_is_shared_and_stays_with_the_approval(window):
    session, bar = window.workspace.session, window.workspace.grading.trim_bar
    trims, first, before = session.study.learning.trims, session.photo, session.sheet.mask().sum()
    bar.slider.setValue(-6)
    wait_for(window)
    assert session.sheet.mask().sum() < before
    assert (trims.of_photo(first, "drusen"), trims.of_study("drusen")) == (Trim(-0.6), Trim())
    press(window, "Ctrl+Alt+W", "Return")
    assert (bar.slider.value(), bar.note.text()) == (-6, "The study's trim")
    bar.slider.setValue(3)
    press(window, "Left")  # before the slider's pause is over
    assert trims.of_photo(session.study.photos[1], "drusen") == Trim(0.3)
    trims.set_for_study("drusen", Trim())
    session.catch_up()
    assert (bar.slider.value(), bar.slider.isEnabled(), bar.note.text()) == (
        -6,
        False,
        "As approved",
    )


def test_a_lock_is_no_blue_wash_and_strokes_for_one_photograph_are_set_apart(window):
    session, study = window.workspace.session, window.workspace.session.study
    shown, places = session.sheet.mask(), [(700, col) for col in range(410, 490, 7)]
    press(window, "Shift+L")
    stroke(window, (300, 400), (300, 800), (720, 800), (720, 400))
    wait_for(window)
    assert all(np.argmax(colour_at(window, *at)) == 0 for at in places)
    press(window, "H", "B", *"]" * 6)
    stroke(window, (200, 500), (200, 700))
    wait_for(window)
    assert {np.argmax(colour_at(window, 200, col)) for col in range(520, 560, 2)} == {0, 2}
    assert np.array_equal(study.grading.here_only(session.photo), session.sheet.chosen.here_only)
    assert np.array_equal(session.sheet.mask()[305:715, 405:795], shown[305:715, 405:795])
    assert study.learning.model_of(session.photo).cluster is None


def test_freezing_and_teachers_are_shown_and_progress_is_plotted(window, monkeypatch):
    workspace, learning = window.workspace, window.workspace.session.study.learning
    press(window, "Ctrl+Shift+F")
    stroke(window, (700, 400), (700, 500))
    wait_for(window)
    assert "frozen" in workspace.state.text()
    assert "frozen" in workspace.grading.legend.reason.text()
    assert not workspace.clusters.afresh.isEnabled()

    def untick(dialog):
        dialog.everyone.setChecked(False)
        dialog.names.item(0).setCheckState(Qt.CheckState.Unchecked)
        return True

    monkeypatch.setattr(TeachersDialog, "exec", untick)
    press(window, "Return", "Ctrl+Shift+W", "Ctrl+4")
    assert (learning.frozen, learning.teachers) == (True, [])
    assert "Your gradings do not teach" in workspace.state.text()
    progress = workspace.clusters.progress
    assert list(progress.strokes.opts["height"]) == [1]
    assert 0 < progress.dice.data["y"][0] < 1


def test_a_run_of_strokes_is_judged_and_undone_as_a_whole(window, monkeypatch):
    session, banner, judged = window.workspace.session, window.workspace.shift_banner, []

    def shift(retraining, _):
        judged.append(retraining.replaced)
        return Shift("drusen", 2, 0.5)

    monkeypatch.setattr(session.study.learning, "shift", shift)
    session.shifts.pause.setInterval(10**6)
    for col in (400, 500):
        stroke(window, (700, col))
        wait_for(window)
    assert not banner.isVisible()
    session.shifts.pause.timeout.emit()
    wait_for(window)
    assert judged == [None]
    assert banner.isVisible()
    assert "fell by about 50%" in banner.text.text()
    banner.undo.trigger()
    wait_for(window)
    assert not banner.isVisible()
    assert session.study.learning.labels_aside(session.study.cluster_of(session.photo)) == 2
    assert session.sheet.prediction.model.cluster is None
    assert session.sheet.marks[700, [400, 500]].all()
