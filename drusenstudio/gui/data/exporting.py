"""Runs an export from the window, and first shows the pictures that it would hold back."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from drusenstudio.exchange.exporting.dataset import Options
from drusenstudio.exchange.exporting.export import Exported, dataset_for, export
from drusenstudio.exchange.exporting.screening import Screening
from drusenstudio.gui.chores import Chores
from drusenstudio.gui.data.held_back_dialog import HeldBackDialog
from drusenstudio.gui.session import Session
from drusenstudio.gui.widgets.messages import open_dialog
from drusenstudio.parallel import Progress
from drusenstudio.study import Photo


def start_export(
    session: Session, chores: Chores, parent: QWidget, format_name: str, options: Options, out: Path
) -> None:
    """Look for text, ask about what is doubtful, and write. Cancelling the question writes nothing."""
    study, screening = session.study, Screening(session.study)
    options = replace(options, screening=screening)

    def look(progress: Progress) -> list[Photo]:
        return dataset_for(study, format_name, options).held_back(progress)

    def ask(held_back: list[Photo]) -> None:
        if not held_back:
            write()
            return
        open_dialog(HeldBackDialog(screening, held_back, parent), write)

    def write() -> None:
        chores.start("Exporting", partial(export, study, format_name, out, options), tell)

    def tell(exported: Exported) -> None:
        session.tell(exported.summary, exported.failures + exported.notes)

    chores.start("Preparing the export", look, ask)
