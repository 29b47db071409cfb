import threading

from drusenstudio.gui import refreshing
from drusenstudio.gui.app import wait_for
from drusenstudio.gui.qt_setup import application


def test_the_starters_outlines_stand_in_while_the_loops_compile(window, monkeypatch):
    session, compiled = window.workspace.session, threading.Event()
    study, retrain = session.study, session.study.retrain
    study.approve(study.photos[0])
    monkeypatch.setattr(refreshing, "is_compiling", lambda: not compiled.is_set())
    monkeypatch.setattr(study, "retrain", lambda *hooks: compiled.wait(30) and retrain(*hooks))
    session.show(study.photos[2])
    while not (session.sheet and session.sheet.chosen.predicted is not None):
        application().processEvents()
        compiled.wait(0.01)
    assert session.sheet.chosen.predicted.any()
    assert session.sheet.to_approve == []
    compiled.set()
    wait_for(window)
    assert len(session.sheet.to_approve) == 1
