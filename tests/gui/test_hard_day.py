"""Seeded random actions on the real window, against a simple model of what must be stored.

DRUSENSTUDIO_HARD_DAY=1 runs the long form: 2,000 actions here, and 200 kills in test_durability.
"""

import gc
import os
import sys
import time

import numpy as np
import pytest
from PySide6.QtCore import QEvent

from drusenstudio.exchange.exporting.dataset import Options
from drusenstudio.exchange.exporting.export import export
from drusenstudio.gui import crashes
from drusenstudio.gui.app import wait_for
from drusenstudio.gui.qt_setup import application
from tests.gui.driving import stroke
from tests.helpers import HARD_DAY, SAMPLES

SITES = [(row, col) for row in range(300, 700, 60) for col in range(400, 800, 60)]
BRUSHES = (1, 2, 0)  # the first three tools: drusen, background and eraser


class Day:
    """For each photograph: its strokes, those that can be redone, and its approved mask."""

    def __init__(self, window, folder, scratch):
        self.window, self.folder, self.scratch = window, folder, scratch
        self.rng, self.done, self.undone, self.approved = np.random.default_rng(0), {}, {}, {}

    @property
    def space(self):
        return self.window.workspace

    def pick(self, items):
        return items[self.rng.integers(len(items))]

    def paint(self, photo):
        site, tool = self.pick(SITES), self.rng.integers(len(BRUSHES))
        self.space.grading.toolbox.group.actions()[tool].trigger()
        stroke(self.window, site)
        if photo not in self.approved:
            self.done.setdefault(photo, []).append((site, BRUSHES[tool]))
            self.undone[photo] = []

    def _step(self, photo, action, source, target):
        action.trigger()
        if photo not in self.approved and source.get(photo):
            target[photo].append(source[photo].pop())

    def undo(self, photo):
        self._step(photo, self.space.grading.undo, self.done, self.undone)

    def redo(self, photo):
        self._step(photo, self.space.grading.redo, self.undone, self.done)

    def switch(self, _):
        for _ in range(self.rng.integers(1, 3)):
            self.space.session.show(self.pick(self.space.session.study.photos))

    def approve(self, photo):
        if self.space.grading.approve.isEnabled():
            self.approved[photo] = self.space.session.sheet.mask()
        self.space.grading.approve.trigger()

    def reopen(self, photo):
        self.space.grading.reopen.trigger()
        self.approved.pop(photo, None)

    def restore(self, photo):
        wait_for(self.window)
        study = self.space.session.study
        if versions := study.versions(study.cluster_of(photo)):
            version = self.pick(versions).id
            self.window.chores.start("Restoring", lambda _: study.restore(version))
            wait_for(self.window)

    def add(self, _):
        self.window.add([self.pick(list(SAMPLES.values()))])

    def export(self, _):
        study, out = self.space.session.study, self.scratch / str(self.rng.integers(10**9))
        self.window.chores.start(
            "Exporting", lambda tell: export(study, "csv", out, Options(True), tell)
        )

    def cancel(self, _):
        self.window.chores.cancel()

    def close_while_retraining(self, photo):
        self.paint(photo)
        self.window.open_study(self.folder)

    def look(self, photo):
        wait_for(self.window)
        session = self.space.session
        assert np.array_equal(session.sheet.mask(), session.study.predict(photo) > 0.5)
        assert np.array_equal(session.sheet.tiers[0], session.study.library.pixels(photo))

    def check(self, photo):
        study, expected = (
            self.space.session.study,
            dict.fromkeys(SITES, 0) | dict(self.done.get(photo, [])),
        )
        marks, approval = study.marks(photo), study.approval(photo)
        assert {site: marks[site] for site in SITES} == expected
        assert (
            np.array_equal(approval.mask(), self.approved[photo])
            if approval
            else photo not in self.approved
        )

    def act(self):
        while self.space.session.sheet is None or self.space.grading.canvas.busy:
            time.sleep(0.001)
            application().processEvents()
        common = (
            [self.paint] * 10
            + [self.undo, self.switch, self.reopen] * 3
            + [self.redo, self.approve, self.look] * 2
        )
        photo = self.space.session.photo
        self.pick(
            [*common, self.restore, self.add, self.export, self.cancel, self.close_while_retraining]
        )(photo)
        self.check(photo)
        application().sendPostedEvents(None, QEvent.Type.DeferredDelete)
        application().processEvents()


def resident_mb():
    gc.collect()
    with open("/proc/self/statm") as figures:
        return int(figures.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


@pytest.mark.skipif(sys.platform != "linux", reason="reads memory from /proc")
def test_a_hard_day(window, folder, tmp_path):
    day, memory = Day(window, folder, tmp_path), []
    for number in range(2000 if HARD_DAY else 120):
        day.act()
        if number % 100 == 99:
            memory.append(resident_mb())
    wait_for(window)
    for photo in window.workspace.session.study.photos:
        day.check(photo)
    assert window.banner.text() == ""
    if HARD_DAY:
        print("Resident MB:", np.round(memory))
        assert np.median(memory[-5:]) < np.median(memory[3:8]) + 100


def test_an_unexpected_error_is_shown_and_logged_without_patient_data(window):
    reporter, name = crashes.CrashReporter(window), "SECRET".lower()
    window.chores.start("Failing", lambda _: {}[name])
    wait_for(window)
    assert reporter.box.isVisible()
    log = crashes.log_file().read_text()
    assert "KeyError" in log
    assert name not in log
