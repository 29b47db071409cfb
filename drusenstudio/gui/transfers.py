"""The Data menu: what comes into an open study from files, and what goes out."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from drusenstudio.exchange.adding import Added, add_photos
from drusenstudio.exchange.details import describe_from
from drusenstudio.exchange.exporting import export, write_key
from drusenstudio.exchange.formats.pdf import write_report
from drusenstudio.gui.actions import add_action
from drusenstudio.gui.chores import Chores
from drusenstudio.gui.export_dialog import ExportDialog
from drusenstudio.gui.session import Session
from drusenstudio.parallel import Progress
from drusenstudio.study.merging import Merged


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
            ("Add a folder with its masks…", "Ctrl+Alt+I", self._ask_masks),
            ("Merge gradings from a copy…", "Ctrl+J", self._ask_copy),
            ("Save a knowledge pack…", "Ctrl+Alt+S", self._ask_pack_out),
            ("Merge a knowledge pack…", "Ctrl+Alt+J", self._ask_pack_in),
            (
                "Undo the last pack",
                "Ctrl+Alt+Z",
                lambda: chores.start("Undoing", lambda _: self._study.packs.undo()),
            ),
        ):
            add_action(self, text, keys, run).setEnabled(not self._study.read_only)
        self.addSeparator()
        add_action(self, "Report on this eye…", "Ctrl+P", self._ask_report)
        add_action(self, "Export…", "Ctrl+E", self._ask_export)
        add_action(self, "Save the key to exported codes…", "Ctrl+Alt+K", self._ask_key)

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
            self._run(
                "Reading the table",
                lambda _: (
                    f"Photographs that the table names: {describe_from(Path(file), self._study)}"
                ),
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

    def _run(self, title: str, work: Callable[[Progress], str]) -> None:
        self._chores.start(title, work, self._session.said.emit)

    def _ask_masks(self) -> None:
        photos = QFileDialog.getExistingDirectory(self._owner, "The folder of photographs")
        if photos and (
            masks := QFileDialog.getExistingDirectory(
                self._owner, "The folder of PNG, COCO or labelme masks"
            )
        ):
            self.add([Path(photos)], Path(masks))

    def _ask_copy(self) -> None:
        if copy := QFileDialog.getExistingDirectory(self._owner, "The copy's folder"):
            self._chores.start("Merging", partial(self._study.merge, copy), self._merged)

    def _merged(self, merged: Merged) -> None:
        (self.warned if merged.overlaps else self._session.said).emit(str(merged))

    def _ask_pack_out(self) -> None:
        if file := QFileDialog.getSaveFileName(self._owner, "Save a knowledge pack", "pack.npz")[0]:
            self._run(
                "Packing",
                lambda progress: f"Clusters packed: {self._study.packs.export(file, progress)}",
            )

    def _ask_pack_in(self) -> None:
        if file := QFileDialog.getOpenFileName(self._owner, "Merge a knowledge pack")[0]:
            self._run(
                "Merging",
                lambda progress: (
                    f"Clusters changed: {len(self._study.packs.merge(file, progress))}"
                ),
            )

    def _ask_export(self) -> None:
        dialog = ExportDialog(
            [self._study.grader] if self._study.blinded else self._study.graders, self._owner
        )
        if dialog.exec() and (
            out := QFileDialog.getSaveFileName(self._owner, "Name a new folder", "Export")[0]
        ):
            form, options = dialog.chosen()
            self._run("Exporting", partial(export, self._study, form, Path(out), options))
        dialog.deleteLater()

    def _ask_key(self) -> None:
        if file := QFileDialog.getSaveFileName(self._owner, "Save the key", "key.csv")[0]:
            self._chores.start("Writing the key", lambda _: write_key(self._study, Path(file)))
