"""Seeded random actions on the real window, against a simple model of what must be stored."""

import time
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, Qt
from PySide6.QtTest import QTest

from drusenstudio.exchange.exporting.dataset import Options
from drusenstudio.exchange.exporting.export import export
from drusenstudio.gui.app import wait_for
from drusenstudio.gui.qt_setup import application
from drusenstudio.gui.review.settle_dialog import SettleDialog
from drusenstudio.study import Masking
from tests.gui.driving import press, stroke
from tests.helpers import SAMPLES

SITES = [(row, col) for row in range(300, 700, 60) for col in range(400, 800, 60)]
BRUSHES = (1, 2, 0)  # the first three tools: drusen, background and eraser
LESIONS = ("drusen", "haemorrhage")
ANSWERS = {
    "pigment": (None, False, True),
    "drusen_type": (None, "none", "hard"),
    "field_opacity": (None, "clear", "hazy"),
}
DETAILS = {"subject": ("P1", "P2"), "visit": ("1", "2", "3"), "date": ("2020-01-02", "2023-04-05")}
READERS, SETTLER = ("Grader", "B"), "C"
SWITCHES = {"graders": "Ctrl+Shift+O", "model": "Ctrl+Shift+B", "identity": "Ctrl+Shift+H"}
KEEPS = (lambda first, _: first, lambda _, second: second, np.logical_and, np.logical_or)


@dataclass(eq=False)
class Reading:
    """One grader's work on one photograph. `held` has the answers, and the "approved" masks."""

    strokes: list = field(default_factory=list)
    undone: list = field(default_factory=list)
    held: dict = field(default_factory=dict)

    @property
    def masks(self):
        return self.held.get("approved")


class Edit(NamedTuple):
    """`kind` is "stroke", "approved", "settled", or the name of a question or a detail."""

    photo: object
    kind: str
    before: object = None
    after: object = None


class Day:
    """Each action takes the photograph on screen, works the window, and updates the model."""

    def __init__(self, window, folder, scratch):
        self.window, self.folder, self.scratch = window, folder, scratch
        self.rng = np.random.default_rng(0)
        self.grader, self.masking = READERS[0], dict.fromkeys(READERS, Masking())
        self.readings, self.details = defaultdict(Reading), defaultdict(dict)
        self.settlements = 0
        self.forget_edits()
        self.space.session.turn_on_only(LESIONS)
        self.study.grading.form.add("Opacity", "choice", ["clear", "hazy"])
        self.space.session.catch_up()
        self.actions = [
            *[self.paint] * 10,
            *[self.undo, self.switch, self.reopen, self.answer] * 3,
            *[self.redo, self.approve, self.look, self.choose_lesion, self.describe] * 2,
            *(self.restore, self.add, self.export, self.cancel, self.close_while_retraining),
            *(self.amend, self.change_grader, self.mask, self.settle),
        ]

    @property
    def space(self):
        return self.window.workspace

    @property
    def study(self):
        return self.space.session.study

    def pick(self, items):
        return items[self.rng.integers(len(items))]

    def reading(self, photo):
        return self.readings[photo, self.grader]

    def is_open(self, photo):
        return self.reading(photo).masks is None

    def holder(self, photo, kind):
        """Details are shared, and all else is the grader's own."""
        return self.details[photo] if kind in DETAILS else self.reading(photo).held

    def record(self, photo, kind, value=None):
        held = self.holder(photo, kind)
        self.edits.append(Edit(photo, kind, held.get(kind), value))
        held[kind], self.edits_undone[photo] = value, []

    def forget_edits(self):
        self.edits, self.edits_undone = [], defaultdict(list)

    def wait_for_sheet(self):
        while self.space.session.sheet is None or self.space.grading.canvas.busy:
            time.sleep(0.001)
            application().processEvents()

    # Grading

    def paint(self, photo):
        site, tool = self.pick(SITES), self.rng.integers(len(BRUSHES))
        self.space.grading.tools_menu.group.actions()[tool].trigger()
        stroke(self.window, site)
        if self.is_open(photo):
            self.reading(photo).strokes.append((self.space.session.lesion, site, BRUSHES[tool]))
            self.reading(photo).undone = []
            self.record(photo, "stroke")

    def choose_lesion(self, _):
        self.space.session.choose(self.pick(LESIONS))

    def give_answer(self, photo, name, index):
        box = self.space.grading.results.answers.boxes[name]
        if box.isEnabled() and ANSWERS[name][index] != self.reading(photo).held.get(name):
            box.field.setCurrentIndex(index)
            box.field.activated.emit(index)
            self.record(photo, name, ANSWERS[name][index])

    def answer(self, photo):
        name = self.pick(list(ANSWERS))
        assert self.space.grading.results.answers.boxes[name].isEnabled() == self.is_open(photo)
        self.give_answer(photo, name, self.rng.integers(3))

    def undo(self, photo):
        self.space.grading.undo.trigger()
        reading = self.reading(photo)
        own = [one for one in self.edits if one.photo == photo]
        if self.edits and self.edits[-1].kind == "approved" and self.edits[-1].after:
            own = self.edits
        if own:
            edit = own[-1]
            self.edits = [one for one in self.edits if one is not edit]
        elif reading.strokes and self.is_open(photo):  # from before the edits were forgotten
            edit = Edit(photo, "stroke")
        else:
            return
        assert self.space.session.photo == edit.photo
        self.edits_undone[edit.photo].append(edit)
        self.holder(edit.photo, edit.kind)[edit.kind] = edit.before
        if edit.kind == "stroke":
            reading.undone.append(reading.strokes.pop())

    def redo(self, photo):
        self.space.grading.redo.trigger()
        reading = self.reading(photo)
        if self.edits_undone[photo]:
            edit = self.edits_undone[photo].pop()
        elif reading.undone and self.is_open(photo):
            edit = Edit(photo, "stroke")
        else:
            return
        self.edits.append(edit)
        self.holder(photo, edit.kind)[edit.kind] = edit.after
        if edit.kind == "stroke":
            reading.strokes.append(reading.undone.pop())

    def switch(self, _):
        for _ in range(self.rng.integers(1, 3)):
            self.space.session.show(self.pick(self.study.photos))

    def approve(self, photo):
        if self.space.grading.approve.isEnabled():
            layers = self.space.session.sheet.layers
            self.record(photo, "approved", {lesion: layers[lesion].mask() for lesion in LESIONS})
        self.space.grading.approve.trigger()

    def reopen(self, photo):
        self.space.grading.reopen.trigger()
        if not self.is_open(photo):
            self.record(photo, "approved", None)

    # Running the study

    def describe(self, photo):
        name = self.pick(list(DETAILS))
        box, text = self.space.grading.results.form.texts[name], self.pick(DETAILS[name])
        assert box.isVisible() != self.masking[self.grader].identity
        if box.isVisible() and text != self.details[photo].get(name):
            box.selectAll()
            QTest.keyClicks(box, text)
            QTest.keyClick(box, Qt.Key.Key_Return)
            self.record(photo, name, text)

    def amend(self, photo, name=None, index=None):
        """Change an answer even if it is approved, then leave the photograph to lock it again."""
        form = self.space.grading.results.answers
        assert form.amend.isVisible() != self.is_open(photo)
        form.amend.click()
        assert all(box.isEnabled() for box in form.boxes.values())
        self.give_answer(photo, name or self.pick(list(ANSWERS)), index or self.rng.integers(3))
        self.space.session.show(None)
        self.space.session.show(photo)

    def change_grader(self, _):
        wait_for(self.window)
        self.grader = READERS[self.grader == READERS[0]]
        self.space.session.start_over(partial(setattr, self.study, "grader", self.grader))
        self.forget_edits()

    def flip(self, switch):
        self.window.activateWindow()
        wait_for(self.window)
        press(self.window, SWITCHES[switch])
        masking = self.masking[self.grader]
        self.masking[self.grader] = replace(masking, **{switch: not getattr(masking, switch)})
        self.forget_edits()

    def mask(self, _):
        self.flip(self.pick(list(SWITCHES)))

    def settle(self, photo):
        """Have the readers differ on the pigment, then settle that in the Agreement tab."""
        for _ in READERS:
            self.change_grader(photo)
            wait_for(self.window)
            self.amend(photo, "pigment", 1 + READERS.index(self.grader))
            wait_for(self.window)
            self.approve(photo)
            self.space.session.show(photo)
        if self.masking[self.grader].graders:
            self.flip("graders")
        if disagreement := self.study.readings.of(photo).disagreement:
            self.settle_between(photo, disagreement.graders)
        else:
            assert self.readings[photo, SETTLER].masks

    def settle_between(self, photo, graders):
        tab, keep = self.space.agreement, self.rng.integers(len(KEEPS))
        first, second = (self.readings[photo, grader] for grader in graders)
        self.space.tabs.setCurrentWidget(tab)
        tab.open_disagreement(photo)
        wait_for(self.window)
        tab.view.settlements[keep].trigger()
        (dialog,) = (one for one in self.window.findChildren(SettleDialog) if one.isVisible())
        dialog.name.setText(SETTLER)
        for box in dialog.boxes:
            box.setCurrentIndex(self.rng.integers(1, 3))
        chosen = dialog.answers()
        dialog.settle.click()
        wait_for(self.window)
        self.space.tabs.setCurrentWidget(self.space.grading)
        self.window.activateWindow()
        # Where only one reader answered, there is no clash and that answer stands.
        answers = {
            name: value
            for one in (first, second)
            for name, value in one.held.items()
            if name in ANSWERS and value is not None
        }
        masks = {name: KEEPS[keep](first.masks[name], second.masks[name]) for name in LESIONS}
        self.readings[photo, SETTLER].held = answers | chosen | {"approved": masks}
        self.edits.append(Edit(None, "settled"))
        self.settlements += 1
        assert self.study.readings.of(photo).disagreement is None

    # Tasks

    def restore(self, photo):
        wait_for(self.window)
        study = self.study
        if versions := study.versions(study.cluster_of(photo)):
            version = self.pick(versions).id
            self.window.chores.start("Restoring", lambda _: study.restore(version))
            wait_for(self.window)

    def add(self, _):
        self.window.add([self.pick(list(SAMPLES.values()))])

    def export(self, _):
        study, out = self.study, self.scratch / str(self.rng.integers(10**9))
        self.window.chores.start(
            "Exporting", lambda tell: export(study, "csv", out, Options(True), tell)
        )

    def cancel(self, _):
        self.window.chores.cancel()

    def close_while_retraining(self, photo):
        self.paint(photo)
        self.window.open_study(self.folder)
        self.forget_edits()

    # Checking

    def look(self, photo):
        wait_for(self.window)
        session = self.space.session
        assert np.array_equal(session.sheet.mask(), self.study.predict(photo, session.lesion) > 0.5)
        assert np.array_equal(session.sheet.tiers[0], self.study.library.pixels(photo))

    def check(self, photo):
        graders = self.study.graders
        assert (self.study.grader, self.study.masking) == (self.grader, self.masking[self.grader])
        for grader in (*READERS, SETTLER):
            with graders.working_as(grader):
                self.check_reading(photo, self.readings[photo, grader])
        with graders.unmasked():
            details = self.study.library.details(photo)
        for name in DETAILS:
            assert getattr(details, name) == (self.details[photo].get(name) or "")

    def check_reading(self, photo, reading):
        approval, observed = self.study.approval(photo), self.study.grading.observations(photo)
        assert (approval is None) == (reading.masks is None)
        for name in ANSWERS:
            assert observed.get(name) == reading.held.get(name)
        for lesion in LESIONS:
            painted = {site: mark for of, site, mark in reading.strokes if of == lesion}
            marks = self.study.marks(photo, lesion)
            assert {site: marks[site] for site in SITES} == dict.fromkeys(SITES, 0) | painted
            if approval:
                assert np.array_equal(approval.mask(lesion), reading.masks[lesion])
                assert approval.observed == observed

    def act(self, action):
        """Take an action on the photograph on screen, and check what is stored of it."""
        self.wait_for_sheet()
        photo = self.space.session.photo
        action(photo)
        self.check(photo)
        application().sendPostedEvents(None, QEvent.Type.DeferredDelete)
        application().processEvents()
