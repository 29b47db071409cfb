"""The Glaucoma tab: a place to read the open photograph's disc, beside the study's list."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QDialog, QDoubleSpinBox, QHBoxLayout, QMenu, QVBoxLayout, QWidget

from drusenstudio.analysis.discs import DiscInContext, disc_in_context
from drusenstudio.analysis.overview import Viewer
from drusenstudio.errors import DrusenStudioError
from drusenstudio.fundus.outlines import Outlines
from drusenstudio.glaucoma.model import Finding
from drusenstudio.glaucoma.readings import Reading
from drusenstudio.gui import theme
from drusenstudio.gui.chores import Chores
from drusenstudio.gui.glaucoma.disc_list import DiscList
from drusenstudio.gui.glaucoma.eyes import Eyes
from drusenstudio.gui.glaucoma.model_actions import ModelActions
from drusenstudio.gui.glaucoma.reading_bar import ReadingBar
from drusenstudio.gui.glaucoma.risk_panel import MeasuresPanel, RiskPanel
from drusenstudio.gui.grading.canvas import NO_PHOTOGRAPHS
from drusenstudio.gui.grading.typing_guard import TypingGuard
from drusenstudio.gui.jobs import Lane
from drusenstudio.gui.session import Session
from drusenstudio.gui.widgets.actions import action_button, add_action
from drusenstudio.render.glaucoma import MOVED, interval_explained
from drusenstudio.study import Photo

_HINT = "Drag an outline to correct it: with Shift for a notch, Ctrl to resize. Hold Space to hide both."
_TYPED = "That looked like typing, so nothing was approved. Press Return again to approve."


class GlaucomaTab(QWidget):
    """Examines the open photograph only while the tab is shown, and takes its reading."""

    def __init__(self, session: Session, chores: Chores) -> None:
        super().__init__()
        self._session, self._discs = session, session.study.glaucoma
        self._lanes = self._examining, self._listing = Lane(self), Lane(self)
        for lane in self._lanes:
            lane.failed.connect(session.failed)
        self._viewer = Viewer.of(session.study)
        self._shown: DiscInContext | None = None
        self._pixels: dict[Photo, np.ndarray] = {}  # of the photographs on screen
        self._found: dict[int, Finding] = {}  # since the list was last asked for
        self.eyes, self.panel, self.measures = Eyes(), RiskPanel(), MeasuresPanel()
        self.disc, self.list = self.eyes.disc, DiscList(session.study.title)
        self.hint, self.about = theme.label(role="note"), theme.label(role="note")
        self.prevalence = QDoubleSpinBox(
            prefix="Prevalence ", suffix=" %", decimals=1, minimum=0.1, maximum=99.0
        )
        self.prevalence.setKeyboardTracking(False)
        self.prevalence.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.prevalence.setEnabled(not session.study.read_only)
        self._guard = TypingGuard(self)
        self._guard.held_back.connect(lambda: session.tell(_TYPED))
        self._add_actions(chores)
        self._lay_out()
        self._show(None)
        self.disc.corrected.connect(self._correct)
        self.prevalence.valueChanged.connect(self._set_prevalence)
        self.list.itemSelectionChanged.connect(self._open_selected)
        session.photo_changed.connect(self._photo_changed)
        session.study_changed.connect(self._reload)

    def _add_actions(self, chores: Chores) -> None:
        self.menu = menu = QMenu("&Glaucoma", self)
        self.reading = ReadingBar(menu, self._answer)
        menu.addSeparator()
        self.red_free = add_action(menu, "Red-free", "F11", self._switch_view, checked=False)
        self.place = add_action(
            menu, "Place outlines here", "Ctrl+Shift+P", lambda: self._correct(self.disc.in_view())
        )
        self.reset = add_action(
            menu, "Automatic outlines", "Ctrl+Shift+A", partial(self._correct, None)
        )
        menu.addSeparator()
        self.models = ModelActions(menu, self._session, chores, self.list, self)
        # These have the Grading tab's keys, so they belong to this tab and not to the menu bar.
        own, tick = QMenu(self), theme.icon("check-bold", theme.GOOD)
        self.undo = add_action(own, "Undo", "Ctrl+Z", partial(self._step, False), "undo")
        self.redo = add_action(
            own, "Redo", "Ctrl+Shift+Z; Ctrl+Y", partial(self._step, True), "redo"
        )
        self.reopen = add_action(
            own, "Reopen", "Ctrl+Shift+R", partial(self._change, self._discs.reopen)
        )
        self.approve = add_action(own, "Approve", "Return; Enter", self._approve, tick)
        self.approve.setAutoRepeat(False)
        self.addActions(own.actions())

    def _lay_out(self) -> None:
        left, tools, ending = QVBoxLayout(), QHBoxLayout(), QHBoxLayout()
        for action in (self.undo, self.redo, self.reset, self.place, self.red_free):
            tools.addWidget(action_button(action))
        tools.addStretch()
        ending.addWidget(self.reading)
        ending.addStretch()
        ending.addLayout(approval := QVBoxLayout())
        approval.setSpacing(3)
        for action in (self.approve, self.reopen):
            approval.addWidget(action_button(action))
        left.addLayout(tools)
        left.addWidget(self.eyes, 1)
        left.addWidget(self.measures)
        left.addLayout(ending)
        left.addWidget(self.hint)
        right, buttons = QVBoxLayout(), QHBoxLayout()
        buttons.addWidget(self.prevalence)
        for action in (self.models.score, self.models.export):
            buttons.addWidget(action_button(action))
        right.addWidget(self.panel)
        right.addWidget(self.list, 1)
        right.addLayout(buttons)
        right.addWidget(self.about)
        layout = QHBoxLayout(self)
        layout.addLayout(left, 3)
        layout.addLayout(right, 2)

    @property
    def busy(self) -> bool:
        return any(lane.busy for lane in self._lanes)

    def shut(self) -> None:
        """Stop the tab's background work, before the study closes."""
        for dialog in self.findChildren(QDialog):
            dialog.reject()  # which stops its training
        for lane in self._lanes:
            lane.close()

    def showEvent(self, event: QShowEvent) -> None:
        self._guard.watch()
        self.disc.setFocus()
        self._reload()
        if self._discs.moved_to_new_model:
            self._session.warned.emit(MOVED)
            if not self._session.study.read_only:
                self._discs.acknowledge_move()

    def hideEvent(self, event: QHideEvent) -> None:
        self._examining.forget()
        self._enable()  # nothing unseen may be changed

    # Showing

    def _photo_changed(self) -> None:
        self._examining.forget()
        self._show(None)
        self._examine()

    def _reload(self) -> None:
        def listed() -> tuple[list[Photo], dict[int, Finding]]:
            return [row.photo for row in study.library.listing()], self._discs.known_findings()

        study = self._session.study
        if self._viewer != (viewer := Viewer.of(study)):
            self._viewer = viewer
            self.list.show_all([], {}, {})  # at once, since the next grader may be masked
        if self.isVisible():
            self._found.clear()
            self._listing.submit(listed, self._show_list)
            self._examine()

    def _show_list(self, listed: tuple[list[Photo], dict[int, Finding]]) -> None:
        self.list.show_all(listed[0], listed[1] | self._found, self._discs.readings())

    def _examine(self) -> None:
        photo, study, held = self._session.photo, self._session.study, self._pixels
        self.disc.notice = "Finding the disc…" if photo else NO_PHOTOGRAPHS
        if not (photo and self.isVisible()):
            return

        def work() -> tuple[DiscInContext, dict[Photo, np.ndarray]]:
            context = disc_in_context(study, photo)
            shown = [one.listed.photo for one in (context.disc, context.fellow) if one]
            return context, {x: held[x] if x in held else study.library.pixels(x) for x in shown}

        self._examining.submit(work, self._show)

    def _show(self, found: tuple[DiscInContext, dict[Photo, np.ndarray]] | None) -> None:
        context, self._pixels = found or (None, {})
        self._shown, model = context, self._discs.model
        if context:
            self.eyes.show_eyes(context, list(self._pixels.values()))
            for one in filter(None, (context.fellow, *context.visits)):
                self._found[one.listed.photo.id] = one.finding
                self.list.show_one(one.listed.photo, one.finding, one.reading)
        else:
            self.eyes.clear()
        self.panel.show_finding(context.disc.finding if context else None, model)
        self.measures.show_measures(context)
        self.about.setText(f"{model} {interval_explained(model)}")
        with QSignalBlocker(self.prevalence):
            self.prevalence.setValue(100 * model.prevalence)
        self._enable()

    def _enable(self) -> None:
        study, discs = self._session.study, self._discs
        disc = self._shown.disc if self._shown and self.isVisible() else None
        reading = discs.reading(disc.listed.photo) if disc else Reading()
        editable = bool(disc) and not study.read_only and not reading.approved
        photo = disc.listed.photo if disc and editable and not study.masking.model else None
        self.reading.show_reading(reading, editable)
        self.approve.setEnabled(editable and reading.verdict is not None)
        self.reopen.setEnabled(reading.approved and not study.read_only)
        self.disc.editable = photo is not None
        self.place.setEnabled(photo is not None)
        self.reset.setEnabled(bool(photo and discs.corrected(photo)))
        self.undo.setEnabled(bool(photo and discs.can_step(photo, redo=False)))
        self.redo.setEnabled(bool(photo and discs.can_step(photo, redo=True)))
        hint = _HINT if photo and self.disc.outlines else ""
        self.hint.setText("Approved. Reopen it to change it." if reading.approved else hint)

    def _switch_view(self) -> None:
        self.eyes.set_red_free(self.red_free.isChecked())

    def _open_selected(self) -> None:
        if len(chosen := self.list.chosen()) == 1:
            self._session.show(chosen[0])

    # Changing

    def _attempt(self, action: Callable[[], object]) -> bool:
        try:
            action()
        except DrusenStudioError as error:
            self._session.failed.emit(error)
            return False
        return True

    def _change(self, action: Callable[[Photo], object]) -> bool:
        """Apply a study method to the disc on screen. False if that failed."""
        done = bool(self._shown and self._attempt(partial(action, self._shown.disc.listed.photo)))
        self._enable()
        self._examine()
        return done

    def _correct(self, outlines: Outlines | None) -> None:
        self._change(lambda photo: self._discs.correct(photo, outlines))

    def _step(self, redo: bool) -> None:
        self._change(lambda photo: self._discs.step(photo, redo))

    def _answer(self, **answers: object) -> None:
        self._change(lambda photo: self._discs.read(photo, **answers))

    def _approve(self) -> None:
        if self.prevalence.hasFocus():  # there, Return only ends the typing
            self.disc.setFocus()
        elif (photo := self._session.photo) and self._change(self._discs.approve):
            readings = self._discs.readings()
            self.list.show_one(photo, self._discs.finding(photo), readings[photo.id])
            self._session.show(self.list.next_unapproved(photo, readings) or photo)

    def _set_prevalence(self, percent: float) -> None:
        self._attempt(partial(self._discs.set_prevalence, percent / 100))
        self._reload()
