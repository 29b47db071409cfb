"""Shows an unexpected error, and logs where it happened without anything about a patient."""

import sys
import traceback
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QMessageBox, QWidget

from drusenstudio import __version__
from drusenstudio.bundled import USER_FOLDERS
from drusenstudio.errors import DrusenStudioError


def log_file() -> Path:
    return USER_FOLDERS.user_log_path / "errors.log"


def anonymous_trace(error: BaseException) -> str:
    """The error's type and the lines it passed. Its message, which may name a file, is left out."""
    places = (
        f"  {'/'.join(Path(frame.filename).parts[-2:])}:{frame.lineno} in {frame.name}\n"
        for frame in traceback.extract_tb(error.__traceback__)
    )
    cause = f"caused by {anonymous_trace(error.__cause__)}" if error.__cause__ else ""
    return f"{type(error).__name__}\n{''.join(places)}{cause}"


class CrashReporter(QObject):
    """Takes over `sys.excepthook`, which is where Qt sends what a slot raises."""

    _raised = Signal(str)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.box = QMessageBox(QMessageBox.Icon.Critical, "DrusenStudio", "", parent=window)
        self.box.setTextFormat(Qt.TextFormat.PlainText)
        self._raised.connect(self._show, Qt.ConnectionType.QueuedConnection)
        sys.excepthook = self._handle

    def _handle(
        self, _: type[BaseException], error: BaseException, __: TracebackType | None
    ) -> None:
        if isinstance(error, DrusenStudioError):
            self._raised.emit(str(error))
            return
        with suppress(OSError):
            log_file().parent.mkdir(parents=True, exist_ok=True)
            with log_file().open("a", encoding="utf-8") as log:
                log.write(
                    f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} DrusenStudio {__version__} on {sys.platform}: "
                    f"{anonymous_trace(error)}\n"
                )
        self._raised.emit(
            f"Something unexpected went wrong: {error!r}\n\nEvery stroke that you see is saved. "
            f"A log with no patient data is in {log_file()}"
        )

    def _show(self, text: str) -> None:
        self.box.setText(text)
        self.box.open()
