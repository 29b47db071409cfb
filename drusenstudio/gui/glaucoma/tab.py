"""The Glaucoma tab: the open photograph's disc and risk, and the list for the study."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QDialog,
    QGridLayout,
    QHBoxLayout,
    QMenu,
    QVBoxLayout,
    QWidget,
)

from drusenstudio.exchange.batch.scoring import export_findings
from drusenstudio.fundus.disc import Outlines
from drusenstudio.glaucoma.model import LEAST_HEALTHY_EYES, UNFAMILIAR, Finding, GlaucomaModel
from drusenstudio.gui import theme
from drusenstudio.gui.chores import Chores
from drusenstudio.gui.glaucoma.disc_view import DiscView
from drusenstudio.gui.glaucoma.risk_panel import RiskPanel
from drusenstudio.gui.grading.canvas import NO_PHOTOGRAPHS
from drusenstudio.gui.jobs import Lane
from drusenstudio.gui.session import Session
from drusenstudio.gui.widgets.actions import action_button, add_action
from drusenstudio.gui.widgets.file_dialogs import ask_file, ask_new
from drusenstudio.gui.widgets.messages import confirm
from drusenstudio.gui.widgets.tables import Table
from drusenstudio.render.wording import verdict
from drusenstudio.study import Photo


class GlaucomaTab(QWidget):
    def __init__(self, session: Session, chores: Chores) -> None:
        super().__init__()
        self._session, self._discs, self._chores = session, session.study.glaucoma, chores
        self._lanes = self._examining, self._listing = Lane(self), Lane(self)
        for lane in self._lanes:
            lane.failed.connect(session.failed)
        self._found: dict[Photo, Finding] = {}  # since the list was last asked for
        self._photos: list[Photo] = []
        self.disc, self.panel, self.hint = DiscView(), RiskPanel(), theme.label(role="note")
        self.list = Table("Photograph", "Ratio", "Risk, %", "Verdict")
        self.list.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.list.sortByColumn(0, Qt.SortOrder.AscendingOrder)
        self.list.setSortingEnabled(True)
        self._add_actions()
        self._lay_out()
        self.disc.setEnabled(not session.study.read_only)
        self.disc.corrected.connect(self._correct)
        self.list.itemSelectionChanged.connect(self._open_selected)
        session.photo_changed.connect(self._photo_changed)
        session.study_changed.connect(self._reload)
        self.list.itemSelectionChanged.connect(self._allow_calibration)

    def _add_actions(self) -> None:
        self.menu = menu = QMenu("&Glaucoma", self)
        self.place = add_action(
            menu, "Place outlines here", "Ctrl+Shift+P", lambda: self._correct(self.disc.in_view())
        )
        self.reset = add_action(
            menu, "Automatic outlines", "Ctrl+Shift+A", lambda: self._correct(None)
        )
        menu.addSeparator()
        self.score = add_action(menu, "Score all", "Ctrl+G", self._score_all)
        self.export = add_action(
            menu, "Export to CSV…", "Ctrl+Shift+G", lambda: self._export(identified=False)
        )
        add_action(
            menu, "Export with file names…", "Ctrl+Alt+G", lambda: self._export(identified=True)
        )
        menu.addSeparator()
        self.calibrate = add_action(menu, "Calibrate on selected…", "Ctrl+K", self._calibrate)
        self.train = add_action(menu, "Train from cohort…", "Ctrl+T", self._train)
        load = add_action(menu, "Use a model file…", "Ctrl+M", self._load_model)
        shipped = add_action(menu, "Use the shipped model", "Ctrl+Alt+M", lambda: self._use(None))
        add_action(menu, "Save the model…", "Ctrl+Shift+M", self._save_model)
        for action in (self.score, self.calibrate, self.train, load, shipped):
            action.setEnabled(not self._session.study.read_only)
        self._show(None)

    def _lay_out(self) -> None:
        left, under, right, buttons = QVBoxLayout(), QHBoxLayout(), QVBoxLayout(), QGridLayout()
        left.addWidget(self.disc, 1)
        under.addWidget(self.hint, 1)
        for action in (self.place, self.reset):
            under.addWidget(action_button(action))
        left.addLayout(under)
        for place, action in enumerate((self.score, self.export, self.calibrate, self.train)):
            buttons.addWidget(action_button(action), *divmod(place, 2))
        right.addWidget(self.panel)
        right.addWidget(self.list, 1)
        right.addLayout(buttons)
        layout = QHBoxLayout(self)
        layout.addLayout(left, 6)
        layout.addLayout(right, 5)

    @property
    def busy(self) -> bool:
        return any(lane.busy for lane in self._lanes)

    def shut(self) -> None:
        for dialog in self.findChildren(QDialog):
            dialog.reject()  # which stops its training
        for lane in self._lanes:
            lane.close()

    def showEvent(self, event: QShowEvent) -> None:
        self._reload()

    def hideEvent(self, event: QHideEvent) -> None:
        self._examining.forget()
        for action in (self.place, self.reset):
            action.setEnabled(False)  # nothing unseen may be changed

    def _photo_changed(self) -> None:
        self._examining.forget()
        self._show(None)
        self._examine()

    def _reload(self) -> None:
        if self.isVisible():
            self._found.clear()
            self._listing.submit(
                lambda: (self._session.study.photos, self._discs.known_findings()), self._show_list
            )
            self._examine()

    def _examine(self) -> None:
        self.disc.notice = "Finding the disc…" if self._session.photo else NO_PHOTOGRAPHS
        if self.isVisible() and (photo := self._session.photo):
            study = self._session.study
            self._examining.submit(
                lambda: (study.library.pixels(photo), self._discs.finding(photo)), self._show
            )

    def _show_list(self, listed: tuple[list[Photo], dict[int, Finding]]) -> None:
        if listed[0][: len(self._photos)] != self._photos:  # the rows have moved
            self.list.fill([])
        self._photos, known = listed
        self.list.fill(
            [_cells(one, self._found.get(one) or known.get(one.id)) for one in self._photos]
        )
        self._allow_calibration()

    def _allow_calibration(self) -> None:
        enough = len(self.list.selected()) >= LEAST_HEALTHY_EYES
        self.calibrate.setEnabled(enough and not self._session.study.read_only)

    def _show(self, found: tuple[np.ndarray, Finding] | None) -> None:
        pixels, finding = found or (None, None)
        photo, editable = self._session.photo, bool(found) and not self._session.study.read_only
        self.disc.show_disc(pixels, finding.outlines if finding else None)
        self.panel.show_finding(finding, self._discs.model)
        self.place.setEnabled(editable)
        self.reset.setEnabled(bool(editable and photo and self._discs.corrected(photo)))
        self.hint.setText(_hint(finding))
        if photo and finding:
            self._found[photo] = finding
            if photo in self._photos:
                self.list.refill(self._photos.index(photo), _cells(photo, finding))

    def _selected(self) -> list[Photo]:
        return [self._photos[row] for row in self.list.selected()]

    def _open_selected(self) -> None:
        if len(selected := self._selected()) == 1:
            self._session.show(selected[0])

    def _correct(self, outlines: Outlines | None) -> None:
        self._session.change(lambda photo: self._discs.correct(photo, outlines))
        self._examine()

    def _score_all(self) -> None:
        photos = self._session.study.photos
        self._chores.start("Scoring", partial(self._discs.findings, photos))

    def _export(self, identified: bool) -> None:
        if file := ask_new(self, "Export risks", "glaucoma.csv"):
            work = partial(export_findings, self._session.study, file, identified)
            self._chores.start("Scoring", work, lambda _: self._session.tell(f"Risks: {file}"))

    def _calibrate(self) -> None:
        healthy = self._selected()
        question = f"Are all {len(healthy)} selected eyes known to be free of glaucoma, and from one camera?"
        if confirm(self, question, "Calibrate"):
            self._chores.start(
                "Calibrating", partial(self._discs.calibrate, healthy), self._model_changed
            )

    def _train(self) -> None:
        from drusenstudio.gui.glaucoma.cohort_dialog import (
            CohortDialog,  # scikit-learn is slow to load
        )

        dialog = CohortDialog(self)
        dialog.chosen.connect(self._use)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _use(self, model: GlaucomaModel | None) -> None:
        self._chores.start(
            "Storing the model", lambda _: self._discs.use_model(model), self._model_changed
        )

    def _model_changed(self, _: None) -> None:
        self._session.tell(f"In use: {self._discs.model}")

    def _load_model(self) -> None:
        if file := ask_file(self, "Use a glaucoma model"):
            self._chores.start("Reading the model", lambda _: GlaucomaModel.load(file), self._use)

    def _save_model(self) -> None:
        if file := ask_new(self, "Save the model", "glaucoma.npz"):
            self._chores.start(
                "Saving the model",
                lambda _: self._discs.model.save(file),
                lambda _: self._session.tell(f"Model: {file}"),
            )


def _hint(finding: Finding | None) -> str:
    if finding and finding.withheld == UNFAMILIAR:
        return f"To calibrate, select {LEAST_HEALTHY_EYES} or more healthy eyes from this camera in the list."
    return (
        "Drag the disc (blue) or the cup (white) to correct it."
        if finding and finding.outlines
        else ""
    )


def _cells(photo: Photo, finding: Finding | None) -> tuple[object, ...]:
    if finding is None:
        return photo.name, None, None, "not scored yet"
    ratio = finding.vertical_cdr and round(finding.vertical_cdr, 2)
    return photo.name, ratio, finding.risk and round(100 * finding.risk, 1), verdict(finding)
