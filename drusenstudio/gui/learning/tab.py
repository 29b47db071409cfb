"""The Learning tab: whether the model is getting better, and each cluster's versions."""

from datetime import datetime

import pyqtgraph as pg
from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QListView, QMenu, QVBoxLayout, QWidget

from drusenstudio.gui import theme
from drusenstudio.gui.chores import Chores
from drusenstudio.gui.learning.controls import LearningControls
from drusenstudio.gui.learning.progress_panel import ProgressPanel
from drusenstudio.gui.session import Session
from drusenstudio.gui.widgets.actions import action_button, add_action
from drusenstudio.gui.widgets.lesion_choice import LesionChoice
from drusenstudio.gui.widgets.photo_model import PhotoModel
from drusenstudio.gui.widgets.plots import plot
from drusenstudio.gui.widgets.tables import Table
from drusenstudio.learning.assessment import THETAS
from drusenstudio.study import Cluster, Version

_SHOWN_FEATURES = 12
_OF_TRUST = "Trust is under 100% where a lesson is held back, so as not to lose what was known."


class LearningTab(QWidget):
    """A cluster is a group of photographs that look alike, and that one model answers for."""

    photo_chosen = Signal(object)

    def __init__(self, session: Session, chores: Chores) -> None:
        super().__init__()
        self._session, self._study, self._chores = session, session.study, chores
        self._clusters: list[Cluster] = []
        self._versions: list[Version] = []
        self.clusters = Table(
            "Cluster", "Photographs", "Answers with", notice="Clusters form as you add photographs."
        )
        self.versions = Table(
            "Version", "Trained", "Photographs", "Kept for", "Trust", "Features", ""
        )
        self.versions.setToolTip(_OF_TRUST)
        self.features = Table("Feature", "Share of use")
        self.members = PhotoModel(self._study)
        self.fit, self.reason = theme.label(role="note"), theme.label(role="note")
        self.progress = ProgressPanel()
        self.progress.photo_chosen.connect(self.photo_chosen)
        self._margins = plot(bottom="Margin: wrong below 0, sure at 1", left="Share at or below")
        self._margins.setRange(xRange=(-1, 1), yRange=(0, 1))
        self._margins.addLine(x=0, pen=theme.LINE)
        self.margin_curve = self._margins.plot(pen=pg.mkPen(theme.ACCENT, width=2))
        self.lesion = LesionChoice(session, self)
        self._add_actions()
        self._lay_out()
        self.clusters.itemSelectionChanged.connect(self._show_cluster)
        self.versions.itemSelectionChanged.connect(self._show_version)
        session.study_changed.connect(self._reload)
        session.graded.connect(self._reload)
        session.lesions_changed.connect(self._reload)

    def _add_actions(self) -> None:
        study = self._study
        self.menu = QMenu("&Learning", self)
        self.controls = LearningControls(self._session, self._chores, self.menu)
        self.menu.addSeparator()
        self.restore = add_action(self.menu, "Restore this version", "Ctrl+R", self._restore)
        self.let_in = add_action(self.menu, "Let later labels back in", "Ctrl+L", self._let_in)
        self.restore.setEnabled(False)
        self.let_in.setEnabled(False)
        self.menu.addSeparator()
        self.afresh = add_action(
            self.menu,
            "Learn everything afresh",
            "Ctrl+Shift+L",
            lambda: self._chores.start(
                "Learning afresh",
                lambda progress: study.learning.learn_afresh(
                    self._session.retrained.emit, progress
                ),
            ),
        )
        self.undo_afresh = add_action(
            self.menu,
            "Undo learning afresh",
            "Ctrl+Alt+L",
            lambda: self._chores.start("Going back", lambda _: study.learning.undo_learn_afresh()),
        )

    def _lay_out(self) -> None:
        gallery = QListView(
            viewMode=QListView.ViewMode.IconMode, resizeMode=QListView.ResizeMode.Adjust
        )
        gallery.setModel(self.members)
        gallery.setIconSize(QSize(72, 56))
        gallery.setGridSize(QSize(150, 124))
        gallery.setUniformItemSizes(True)  # or laying it out would read every thumbnail
        gallery.setMovement(QListView.Movement.Static)
        gallery.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        gallery.doubleClicked.connect(
            lambda index: self.photo_chosen.emit(self.members.rows[index.row()].photo)
        )
        buttons = QHBoxLayout()
        for action in (self.restore, self.let_in):
            buttons.addWidget(action_button(action))
        top, grid, layout = QHBoxLayout(), QGridLayout(), QVBoxLayout(self)
        top.addWidget(self.controls, 1)
        top.addWidget(self.lesion)
        layout.addLayout(top)
        layout.addWidget(self.progress)
        layout.addLayout(grid, 1)
        grid.setHorizontalSpacing(12)
        for row, column, span, title, widget in (
            (0, 0, 1, "Clusters of photographs that look alike", self.clusters),
            (0, 1, 2, "Its photographs", gallery),
            (3, 0, 1, "Its versions", self.versions),
            (3, 1, 1, "Most used features", self.features),
            (3, 2, 1, "How sure it is of what it was taught", self._margins),
        ):
            grid.addWidget(theme.label(title, "heading"), row, column, 1, span)
            grid.addWidget(widget, row + 1, column, 1, span)
        grid.addWidget(self.reason, 2, 0, 1, 3)
        grid.addLayout(buttons, 5, 0)
        grid.addWidget(self.fit, 5, 1, 1, 2)
        for column, stretch in enumerate((8, 4, 4)):
            grid.setColumnStretch(column, stretch)
        grid.setRowStretch(1, 4)
        grid.setRowStretch(4, 5)

    def showEvent(self, event: QShowEvent) -> None:
        photo = self._session.photo
        self._list_clusters(self._study.cluster_of(photo) if photo else None)

    def _reload(self) -> None:
        may_learn = not (self._study.read_only or self._study.learning.frozen)
        self.afresh.setEnabled(may_learn)
        self.undo_afresh.setEnabled(may_learn and self._study.learning.can_undo_learn_afresh)
        if self.isVisible():
            self._list_clusters(self._cluster.id if self._cluster else None)

    def hideEvent(self, event: QHideEvent) -> None:
        self.restore.setEnabled(False)
        self.let_in.setEnabled(False)

    @property
    def _cluster(self) -> Cluster | None:
        row = self.clusters.currentRow()
        return self._clusters[row] if 0 <= row < len(self._clusters) else None

    def _list_clusters(self, wanted: int | None) -> None:
        learning, lesion = self._study.learning, self._session.lesion
        self.progress.show_trials(learning.trials(lesion), self._study.masking.model)
        self._clusters = learning.clusters(lesion)
        self.clusters.fill(
            [
                (
                    one.id,
                    len(one.photo_ids),
                    "its own model" if one.taught else str(one.model),
                )
                for one in self._clusters
            ],
            next((row for row, one in enumerate(self._clusters) if one.id == wanted), 0),
        )
        self._show_cluster()

    def _show_cluster(self) -> None:
        cluster, lesion = self._cluster, self._session.lesion
        self.members.show(
            [row for row in self._study.library.listing() if cluster and row.cluster == cluster.id]
        )
        self.reason.setText(
            f"For each of its photographs: {cluster.model.reason}" if cluster else ""
        )
        self._versions = self._study.versions(cluster.id, lesion) if cluster else []
        self.versions.fill(
            [
                (
                    one.id,
                    f"{datetime.fromisoformat(one.time).astimezone():%d %b %H:%M:%S}",
                    one.photos,
                    one.reason,
                    f"{one.assessment.trust:.0%}",
                    one.feature_set,
                    "in use" if one.in_use else "",
                )
                for one in self._versions
            ],
            next((row for row, one in enumerate(self._versions) if one.in_use), 0),
        )
        aside = self._study.learning.labels_aside(cluster.id, lesion) if cluster else 0
        self.let_in.setText(
            f"Let later labels back in ({aside})" if aside else "Let later labels back in"
        )
        self.let_in.setEnabled(aside > 0 and not self._study.read_only)
        self._show_version()

    def _show_version(self) -> None:
        version = self._versions[self.versions.currentRow()] if self._versions else None
        self.restore.setEnabled(bool(version and not version.in_use and not self._study.read_only))
        if version is None:
            self.features.fill([])
            self.margin_curve.setData([], [])
            untaught = "This cluster is untaught. Paint on one of its photographs to teach it."
            self.fit.setText(untaught if self._cluster else "")
            return
        fit = version.assessment
        self.features.fill(
            [(name, f"{share:.1%}") for name, share in fit.features[:_SHOWN_FEATURES]]
        )
        self.margin_curve.setData(THETAS, fit.margin_shares)
        self.fit.setText(
            f"Weighted training error {fit.training_error:.2%}, under its bound of "
            f"{fit.error_bound:.2%}, on {fit.samples:,} labelled samples. "
            "Neither this nor the margins guarantee accuracy on other photographs."
        )

    def _restore(self) -> None:
        version = self._versions[self.versions.currentRow()].id
        self._chores.start("Restoring", lambda _: self._study.restore(version))

    def _let_in(self) -> None:
        lesion = self._session.lesion
        if cluster := self._cluster:
            self._chores.start(
                "Letting labels in", lambda _: self._study.let_labels_back_in(cluster.id, lesion)
            )
