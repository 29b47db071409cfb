"""The Glaucoma tab: the open photograph's disc and risk, and the list for the study."""

from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QFileDialog,
    QGridLayout,
    QHBoxLayout,
    QMenu,
    QVBoxLayout,
    QWidget,
)

from drusenstudio.exchange.scoring import export_findings
from drusenstudio.fundus.disc import Outlines
from drusenstudio.glaucoma.model import LEAST_HEALTHY_EYES, UNFAMILIAR, Finding, GlaucomaModel
from drusenstudio.gui import theme
from drusenstudio.gui.actions import action_button, add_action
from drusenstudio.gui.chores import Chores
from drusenstudio.gui.disc_view import DiscView
from drusenstudio.gui.jobs import Lane
from drusenstudio.gui.messages import confirm
from drusenstudio.gui.risk_panel import RiskPanel
from drusenstudio.gui.session import Session
from drusenstudio.gui.tables import Table
from drusenstudio.parallel import counted
from drusenstudio.study.photos import Photo


class GlaucomaTab(QWidget):
    def __init__(self, session: Session, chores: Chores) -> None:
        super().__init__()
        self._session, self._discs, self._chores = session, session.study.glaucoma, chores
        self._lane = Lane(self)
        self._lane.failed.connect(session.failed)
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
        chores.ended.connect(self._reload)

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
        self.export = add_action(menu, "Export to CSV…", "Ctrl+Shift+G", self._export)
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
        return self._lane.busy

    def shut(self) -> None:
        self._lane.close()

    def showEvent(self, event: QShowEvent) -> None:
        self._reload()

    def _photo_changed(self) -> None:
        self._lane.forget()
        self._show(None)
        self._reload()

    def _reload(self) -> None:
        if self.isVisible() and (photo := self._session.photo):
            study = self._session.study
            self._lane.submit(
                lambda: (
                    study.pixels(photo),
                    self._discs.finding(photo),
                    self._discs.known_findings(),
                ),
                self._show,
            )

    def _show(self, found: tuple[np.ndarray, Finding, dict[int, Finding]] | None) -> None:
        pixels, finding, known = found or (None, None, None)
        photo, editable = self._session.photo, bool(found) and not self._session.study.read_only
        self.disc.show_disc(pixels, finding.outlines if finding else None)
        self.panel.show_finding(finding, self._discs.model)
        self.place.setEnabled(editable)
        self.reset.setEnabled(bool(editable and photo and self._discs.corrected(photo)))
        unfamiliar = finding and finding.withheld == UNFAMILIAR
        self.hint.setText(
            f"To calibrate, select {LEAST_HEALTHY_EYES} or more healthy eyes from this camera in the list."
            if unfamiliar
            else "Drag the disc (blue) or the cup (white) to correct it."
        )
        if known is not None:
            self._photos = self._session.study.photos
            self.list.fill([(one.name, *_cells(known.get(one.id))) for one in self._photos])

    def _selected(self) -> list[Photo]:
        return [self._photos[row] for row in self.list.selected()]

    def _open_selected(self) -> None:
        if len(selected := self._selected()) == 1:
            self._session.show(selected[0])

    def _correct(self, outlines: Outlines | None) -> None:
        self._session.change(lambda photo: self._discs.correct(photo, outlines))
        self._reload()

    def _score_all(self) -> None:
        photos = self._session.study.photos
        self._chores.start(
            "Scoring",
            lambda progress: [self._discs.finding(one) for one in counted(photos, progress)],
        )

    def _export(self) -> None:
        if file := QFileDialog.getSaveFileName(self, "Export risks", "glaucoma.csv", "*.csv")[0]:
            self._chores.start(
                "Scoring",
                lambda progress: export_findings(self._session.study, Path(file), progress),
            )

    def _calibrate(self) -> None:
        healthy = self._selected()
        question = f"Are all {len(healthy)} selected eyes known to be free of glaucoma, and from one camera?"
        if confirm(self, question, "Calibrate"):
            self._chores.start(
                "Calibrating", lambda progress: self._discs.calibrate(healthy, progress)
            )

    def _train(self) -> None:
        from drusenstudio.gui.cohort_dialog import CohortDialog  # scikit-learn is slow to load

        dialog = CohortDialog(self)
        dialog.chosen.connect(self._use)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _use(self, model: GlaucomaModel | None) -> None:
        self._chores.start("Storing the model", lambda _: self._discs.use_model(model))

    def _load_model(self) -> None:
        if file := QFileDialog.getOpenFileName(self, "Use a glaucoma model")[0]:
            self._chores.start(
                "Reading the model", lambda _: GlaucomaModel.load(Path(file)), self._use
            )

    def _save_model(self) -> None:
        if file := QFileDialog.getSaveFileName(self, "Save the model", "glaucoma.npz")[0]:
            self._chores.start("Saving the model", lambda _: self._discs.model.save(Path(file)))


def _cells(finding: Finding | None) -> tuple[float | None, float | None, str]:
    if finding is None:
        return None, None, "not scored yet"
    ratio = finding.vertical_cdr and round(finding.vertical_cdr, 2)
    if finding.risk is None:
        return ratio, None, f"withheld: {finding.withheld}"
    return (
        ratio,
        round(100 * finding.risk, 1),
        "above threshold" if finding.above_threshold else "below",
    )
