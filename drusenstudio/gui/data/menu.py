"""The Data menu: what comes into an open study from files, and what goes out."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from drusenstudio.exchange.exporting.export import write_key
from drusenstudio.exchange.exporting.formats.pdf import write_report
from drusenstudio.exchange.importing.added import Added
from drusenstudio.exchange.importing.adding import Intake
from drusenstudio.exchange.importing.describing import (
    add_details,
    add_named_details,
    sources,
)
from drusenstudio.exchange.importing.masks.meanings import Meanings
from drusenstudio.exchange.importing.name_guessing import guess_pattern
from drusenstudio.gui.chores import Chores
from drusenstudio.gui.data.export_dialog import ExportDialog
from drusenstudio.gui.data.exporting import start_export
from drusenstudio.gui.data.mapping_dialog import MappingDialog
from drusenstudio.gui.data.names_dialog import NamesDialog
from drusenstudio.gui.data.red_free_dialog import RedFreeDialog
from drusenstudio.gui.session import Session
from drusenstudio.gui.widgets.actions import add_action
from drusenstudio.gui.widgets.file_dialogs import ask_file, ask_folder, ask_new
from drusenstudio.gui.widgets.messages import open_dialog
from drusenstudio.parallel import Progress


class DataMenu(QMenu):
    """Asks for files and folders, and runs each import or export as a chore."""

    def __init__(self, session: Session, chores: Chores, parent: QWidget) -> None:
        super().__init__("&Data", parent)
        self._session, self._study, self._owner = session, session.study, parent
        self._chores, self._start, self._tell = chores, chores.start, session.tell
        self._importing = [
            add_action(self, text, keys, run)
            for text, keys, run in (
                ("Add photographs…", "Ctrl+I", self._ask_photos),
                ("Add a folder…", "Ctrl+Shift+I", self._ask_folder),
                ("Add a folder with its masks…", "Ctrl+Alt+I", self._ask_masks),
                ("Read subjects and visits from names…", "Ctrl+Alt+T", self._ask_names),
                ("Read subjects and dates from a table…", "Ctrl+Shift+T", self._ask_details),
                ("Merge gradings from a copy…", "Ctrl+J", self._ask_copy),
            )
        ]
        self.addSeparator()
        for text, keys, run in (
            ("Save a knowledge pack…", "Ctrl+Alt+S", self._ask_pack_out),
            ("Merge a knowledge pack…", "Ctrl+Alt+J", self._ask_pack_in),
        ):
            add_action(self, text, keys, run).setEnabled(not self._study.read_only)
        self._undo = add_action(self, "Undo the last pack", "Ctrl+Alt+Z", self._undo_pack)
        self.addSeparator()
        self._report = add_action(self, "Report on this eye…", "Ctrl+P", self._ask_report)
        self._exporting = [
            add_action(self, "Export…", "Ctrl+E", self._ask_export),
            add_action(self, "Save the key to exported codes…", "Ctrl+Alt+K", self._ask_key),
        ]
        session.study_changed.connect(self._update)
        session.photo_changed.connect(self._update)

    def _update(self) -> None:
        """Enable what can be done. Files name their subjects, so a masked grader gets none."""
        writable, unmasked = not self._study.read_only, not self._study.masking.identity
        self._undo.setEnabled(writable and self._study.packs.can_undo)
        self._report.setEnabled(unmasked and self._session.photo is not None)
        for action in self._importing:
            action.setEnabled(unmasked and writable)
        for action in self._exporting:
            action.setEnabled(unmasked)

    def _saying(self, words: str) -> Callable[[object], None]:
        return lambda _: self._tell(words)

    def add(self, paths: list[Path], masks: Path | None = None) -> None:
        """Add files and folders. The grader first confirms what their names and masks mean."""
        meanings = Meanings(known=tuple(self._study.lesions.ever_used()))

        def look(progress: Progress) -> tuple[Intake, str]:
            self._study.graders.require_identity("import photographs")
            intake = Intake(self._study.folder, paths, masks, None, meanings, progress)
            return intake, guess_pattern(intake.files)

        title = "Reading the masks" if masks else "Finding photographs"
        self._start(title, look, lambda found: self._confirm_names(*found))

    def _confirm_names(self, intake: Intake, guess: str) -> None:
        def go_on() -> None:
            if dialog.chosen:
                intake.read_names(dialog.chosen)
            self._ask_meanings(intake)

        if guess:
            dialog = NamesDialog(intake.files, guess, self._owner, adding=True)
            open_dialog(dialog, go_on)
        else:
            self._ask_meanings(intake)

    def _ask_names(self) -> None:
        def read() -> None:
            work = partial(add_named_details, self._study, dialog.chosen)
            self._start("Reading the names", work, self._added)

        files = sources(self._study)
        dialog = NamesDialog(files, guess_pattern(files), self._owner, adding=False)
        open_dialog(dialog, read)

    def _take(self, intake: Intake) -> None:
        def done(added: Added) -> None:
            self._added(added, intake.files)
            if added.grey:
                self._ask_red_free(intake, list(added.grey))

        self._start("Adding photographs", partial(intake.add_to, self._study), done)

    def _ask_red_free(self, intake: Intake, grey: list[Path]) -> None:
        def add() -> None:
            intake.take_as_red_free(dialog.ticked())
            self._take(intake)

        dialog = RedFreeDialog(grey, self._owner)
        open_dialog(dialog, add)

    def _ask_meanings(self, intake: Intake) -> None:
        if intake.masks and intake.masks.classes:
            dialog = MappingDialog(intake.masks, self._study.lesions.ever_used(), self._owner)
            open_dialog(dialog, partial(self._take, intake))
        else:  # if masks were given, adding says why none could be used
            self._take(intake)

    def _added(self, added: Added, files: Sequence[Path] = ()) -> None:
        """Tell how an import went, leaving out of its notes the folder that all `files` share."""
        asked = set(added.grey.values())  # a dialog tells of these
        failures = [one for one in added.failures if one not in asked]
        notes = failures + added.mapping + added.notes
        with suppress(ValueError):  # there are no files, or they are on several drives
            shared = os.path.commonpath([file.parent for file in files]) + os.sep
            if Path(shared).name:  # and not merely the root
                notes = [note.replace(shared, "") for note in notes]
        self._tell(added, notes)

    def _ask_photos(self) -> None:
        if files := QFileDialog.getOpenFileNames(self._owner, "Add photographs")[0]:
            self.add([Path(file) for file in files])

    def _ask_folder(self) -> None:
        if folder := ask_folder(self._owner, "Add every photograph in a folder"):
            self.add([folder])

    def _ask_masks(self) -> None:
        photos = ask_folder(self._owner, "The folder of photographs")
        if photos and (masks := ask_folder(self._owner, "The folder of masks or annotation files")):
            self.add([photos], masks)

    def _ask_details(self) -> None:
        if file := ask_file(self._owner, "A table with photo, subject, eye, visit or date"):
            self._start("Reading the table", partial(add_details, self._study, file), self._added)

    def _ask_copy(self) -> None:
        if copy := ask_folder(self._owner, "The copy's folder"):
            work = partial(self._study.merge, copy)
            self._start("Merging", work, lambda merged: self._tell(merged, merged.notes))

    def _ask_pack_out(self) -> None:
        if file := ask_new(self._owner, "Save a knowledge pack", "pack.npz"):
            work = partial(self._study.packs.export, file, self._session.retrained.emit)
            self._start("Packing", work, lambda count: self._tell(f"Clusters packed: {count}"))

    def _ask_pack_in(self) -> None:
        if file := ask_file(self._owner, "Merge a knowledge pack"):
            work = partial(self._study.packs.merge, file, self._session.retrained.emit)
            self._start("Merging", work, lambda ids: self._tell(f"Clusters changed: {len(ids)}"))

    def _undo_pack(self) -> None:
        work = partial(self._study.packs.undo, self._session.retrained.emit)
        self._start("Undoing", work, self._saying("The last pack is taken out."))

    def _ask_report(self) -> None:
        photo = self._session.photo
        if photo and (
            file := ask_new(self._owner, "Save the report", f"{Path(photo.name).stem}.pdf")
        ):
            self._start(
                "Writing the report",
                lambda _: write_report(self._study, photo, file),
                self._saying(f"Report: {file}"),
            )

    def _ask_export(self) -> None:
        study = self._study
        dialog = ExportDialog(
            [study.grader] if study.masking.graders else list(study.graders), self._owner
        )
        if dialog.exec() and (out := ask_new(self._owner, "Name a new folder", "Export")):
            start_export(self._session, self._chores, self._owner, *dialog.chosen(), out)
        dialog.deleteLater()

    def _ask_key(self) -> None:
        if file := ask_new(self._owner, "Save the key", "key.csv"):
            self._start("Writing the key", lambda _: write_key(self._study, file), self._tell)
