"""The menu entries that score a whole study, export its risks, or change its model."""

from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QMenu, QWidget

from drusenstudio.exchange.batch.scoring import export_findings
from drusenstudio.glaucoma.model import LEAST_HEALTHY_EYES, GlaucomaModel
from drusenstudio.gui.chores import Chores
from drusenstudio.gui.glaucoma.disc_list import DiscList
from drusenstudio.gui.session import Session
from drusenstudio.gui.widgets.actions import add_action
from drusenstudio.gui.widgets.file_dialogs import ask_file, ask_new
from drusenstudio.gui.widgets.messages import confirm


class ModelActions(QObject):
    """Adds its entries to `menu`. Calibration takes the eyes that are selected in `discs`."""

    def __init__(
        self, menu: QMenu, session: Session, chores: Chores, discs: DiscList, tab: QWidget
    ) -> None:
        super().__init__(tab)
        self._session, self._discs, self._chores = session, session.study.glaucoma, chores
        self._list, self._tab = discs, tab
        self.score = add_action(menu, "Score all", "Ctrl+G", self._score_all)
        self.export = add_action(
            menu, "Export to CSV…", "Ctrl+Shift+G", lambda: self._export(identified=False)
        )
        self._export_named = add_action(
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
        session.study_changed.connect(self._follow_masking)

    def _follow_masking(self) -> None:
        for action in (self.export, self._export_named):
            action.setEnabled(not self._session.study.masking.identity)

    def _score_all(self) -> None:
        photos = self._session.study.photos
        self._chores.start("Scoring", partial(self._discs.findings, photos))

    def _export(self, identified: bool) -> None:
        if file := ask_new(self._tab, "Export risks", "glaucoma.csv"):
            work = partial(export_findings, self._session.study, file, identified)
            self._chores.start("Scoring", work, lambda _: self._session.tell(f"Risks: {file}"))

    def _calibrate(self) -> None:
        if len(healthy := self._list.chosen()) < LEAST_HEALTHY_EYES:
            self._session.warned.emit(
                f"To calibrate, select {LEAST_HEALTHY_EYES} or more healthy eyes from one camera "
                "in the Glaucoma tab's list."
            )
            return
        question = f"Are all {len(healthy)} selected eyes known to be free of glaucoma, and from one camera?"
        if confirm(self._tab, question, "Calibrate"):
            self._chores.start(
                "Calibrating", partial(self._discs.calibrate, healthy), self._model_changed
            )

    def _train(self) -> None:
        from drusenstudio.gui.glaucoma.cohort_dialog import (
            CohortDialog,  # scikit-learn is slow to load
        )

        dialog = CohortDialog(self._tab)
        dialog.prevalence.setValue(100 * self._discs.model.prevalence)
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
        if file := ask_file(self._tab, "Use a glaucoma model"):
            self._chores.start("Reading the model", lambda _: GlaucomaModel.load(file), self._use)

    def _save_model(self) -> None:
        if file := ask_new(self._tab, "Save the model", "glaucoma.npz"):
            self._chores.start(
                "Saving the model",
                lambda _: self._discs.model.save(file),
                lambda _: self._session.tell(f"Model: {file}"),
            )
