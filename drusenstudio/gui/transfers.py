"""The Data menu: what comes into an open study from files, and what goes out."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from drusenstudio.exchange.adding import Added, add_photos
from drusenstudio.exchange.details import describe_from
from drusenstudio.exchange.reports import write_report
from drusenstudio.gui.actions import add_action
from drusenstudio.gui.chores import Chores
from drusenstudio.gui.session import Session


class DataMenu(QMenu):
    warned = Signal(str)

    def __init__(self, session: Session, chores: Chores, parent: QWidget) -> None:
        super().__init__("&Data", parent)
        self._session, self._study, self._chores, self._owner = (
            session,
            session.study,
            chores,
            parent,
        )
        for text, keys, run in (
            ("Add photographs…", "Ctrl+I", self._ask_photos),
            ("Add a folder…", "Ctrl+Shift+I", self._ask_folder),
            ("Read subjects and dates from a table…", "Ctrl+Shift+T", self._ask_details),
        ):
            add_action(self, text, keys, run).setEnabled(not self._study.read_only)
        self.addSeparator()
        add_action(self, "Report on this eye…", "Ctrl+P", self._ask_report)

    def add(self, paths: list[Path], masks: Path | None = None) -> None:
        self._chores.start(
            "Adding photographs", partial(add_photos, self._study, paths, masks), self._added
        )

    def _added(self, added: Added) -> None:
        self._session.said.emit(str(added))
        if added.failures:
            self.warned.emit("\n".join(added.failures))

    def _ask_photos(self) -> None:
        if files := QFileDialog.getOpenFileNames(self._owner, "Add photographs")[0]:
            self.add([Path(file) for file in files])

    def _ask_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(
            self._owner, "Add every photograph in a folder"
        ):
            self.add([Path(folder)])

    def _ask_details(self) -> None:
        if file := QFileDialog.getOpenFileName(
            self._owner, "A table with photo, subject, eye and date"
        )[0]:
            self._chores.start(
                "Reading the table",
                lambda _: (
                    f"Photographs that the table names: {describe_from(Path(file), self._study)}"
                ),
                self._session.said.emit,
            )

    def _ask_report(self) -> None:
        photo = self._session.photo
        if photo and (
            file := QFileDialog.getSaveFileName(
                self._owner, "Save the report", f"{Path(photo.name).stem}.pdf", "*.pdf"
            )[0]
        ):
            self._chores.start(
                "Writing the report",
                lambda _: write_report(self._study, photo, Path(file)),
                lambda _: self._session.said.emit(f"Report: {file}"),
            )
