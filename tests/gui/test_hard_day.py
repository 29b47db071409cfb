"""Seeded random actions on the real window, against a simple model of what must be stored.

DRUSENSTUDIO_HARD_DAY=1 runs the long form: 2,000 actions here, and 200 kills in test_durability.
"""

import gc
import os
import sys
import time
from collections import defaultdict
from typing import NamedTuple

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
LESIONS = ("drusen", "haemorrhage")
ANSWERS = {
    "pigment": (None, False, True),
    "drusen_type": (None, "none", "hard"),
    "field_opacity": (None, "clear", "hazy"),
}


class Edit(NamedTuple):
    """`kind` is "stroke", "approved" or the name of a question."""

    photo: object
    kind: str
    before: object = None
    after: object = None


class Day:
    """What each photograph must hold: its strokes, those undone, its answers and its approved masks."""

    def __init__(self, window, folder, scratch):
        self.window, self.folder, self.scratch = window, folder, scratch
        self.rng = np.random.default_rng(0)
        self.strokes, self.undone, self.held = (
            defaultdict(list),
            defaultdict(list),
            defaultdict(dict),
        )
        self.edits, self.edits_undone = [], defaultdict(list)
        self.space.session.turn_on_only(LESIONS)
        self.space.session.study.grading.form.add("Opacity", "choice", ["clear", "hazy"])
        self.space.session.catch_up()

    @property
    def space(self):
        return self.window.workspace

    def pick(self, items):
        return items[self.rng.integers(len(items))]

    def is_open(self, photo):
        return self.held[photo].get("approved") is None

    def record(self, photo, kind, value=None):
        self.edits.append(Edit(photo, kind, self.held[photo].get(kind), value))
        self.held[photo][kind], self.edits_undone[photo] = value, []

    def paint(self, photo):
        site, tool = self.pick(SITES), self.rng.integers(len(BRUSHES))
        self.space.grading.tools_menu.group.actions()[tool].trigger()
        stroke(self.window, site)
        if self.is_open(photo):
            self.strokes[photo].append((self.space.session.lesion, site, BRUSHES[tool]))
            self.undone[photo] = []
            self.record(photo, "stroke")

    def choose_lesion(self, _):
        self.space.session.choose(self.pick(LESIONS))

    def answer(self, photo):
        name = self.pick(list(ANSWERS))
        box, index = self.space.grading.results.answers.boxes[name], self.rng.integers(3)
        assert box.isEnabled() == self.is_open(photo)
        if box.isEnabled() and ANSWERS[name][index] != self.held[photo].get(name):
            box.field.setCurrentIndex(index)
            box.field.activated.emit(index)
            self.record(photo, name, ANSWERS[name][index])

    def undo(self, photo):
        self.space.grading.undo.trigger()
        own = [one for one in self.edits if one.photo == photo]
        if self.edits and self.edits[-1].kind == "approved" and self.edits[-1].after:
            own = self.edits
        if own:
            edit = own[-1]
            self.edits = [one for one in self.edits if one is not edit]
        elif self.strokes[photo] and self.is_open(photo):  # from before the study was last opened
            edit = Edit(photo, "stroke")
        else:
            return
        assert self.space.session.photo == edit.photo
        self.edits_undone[edit.photo].append(edit)
        self.held[edit.photo][edit.kind] = edit.before
        if edit.kind == "stroke":
            self.undone[photo].append(self.strokes[photo].pop())

    def redo(self, photo):
        self.space.grading.redo.trigger()
        if self.edits_undone[photo]:
            edit = self.edits_undone[photo].pop()
        elif self.undone[photo] and self.is_open(photo):
            edit = Edit(photo, "stroke")
        else:
            return
        self.edits.append(edit)
        self.held[photo][edit.kind] = edit.after
        if edit.kind == "stroke":
            self.strokes[photo].append(self.undone[photo].pop())

    def switch(self, _):
        for _ in range(self.rng.integers(1, 3)):
            self.space.session.show(self.pick(self.space.session.study.photos))

    def approve(self, photo):
        if self.space.grading.approve.isEnabled():
            layers = self.space.session.sheet.layers
            self.record(photo, "approved", {lesion: layers[lesion].mask() for lesion in LESIONS})
        self.space.grading.approve.trigger()

    def reopen(self, photo):
        self.space.grading.reopen.trigger()
        if not self.is_open(photo):
            self.record(photo, "approved", None)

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
        self.edits, self.edits_undone = [], defaultdict(list)

    def look(self, photo):
        wait_for(self.window)
        session = self.space.session
        assert np.array_equal(
            session.sheet.mask(), session.study.predict(photo, session.lesion) > 0.5
        )
        assert np.array_equal(session.sheet.tiers[0], session.study.library.pixels(photo))

    def check(self, photo):
        study, held = self.space.session.study, self.held[photo]
        approval, observed = study.approval(photo), study.grading.observations(photo)
        assert (approval is None) == self.is_open(photo)
        assert {name: observed.get(name) for name in ANSWERS} == {x: held.get(x) for x in ANSWERS}
        for lesion in LESIONS:
            painted = {site: mark for of, site, mark in self.strokes[photo] if of == lesion}
            marks = study.marks(photo, lesion)
            assert {site: marks[site] for site in SITES} == dict.fromkeys(SITES, 0) | painted
            if approval:
                assert np.array_equal(approval.mask(lesion), held["approved"][lesion])
                assert approval.observed == observed

    def act(self):
        while self.space.session.sheet is None or self.space.grading.canvas.busy:
            time.sleep(0.001)
            application().processEvents()
        common = (
            [self.paint] * 10
            + [self.undo, self.switch, self.reopen, self.answer] * 3
            + [self.redo, self.approve, self.look, self.choose_lesion] * 2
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
    for number in range(2000 if HARD_DAY else 100):
        day.act()
        if number % 100 == 99:
            memory.append(resident_mb())
    wait_for(window)
    for photo in window.workspace.session.study.photos:
        day.check(photo)
    assert all(x.startswith("Already in the study") for x in window.banner.text().splitlines())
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
