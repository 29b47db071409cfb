"""Long tasks, shown in the status bar with their progress and a way to cancel."""

import threading
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QToolButton, QWidget

from drusenstudio.gui import theme
from drusenstudio.gui.jobs import CancelledError, Lane
from drusenstudio.parallel import Progress

Result = TypeVar("Result")


class Chores(QWidget):
    """Runs tasks in the order given. `ended` follows each, however it went."""

    failed = Signal(Exception)
    busy_changed = Signal(bool)
    said = Signal(str)
    ended = Signal()
    _progressed = Signal(int, int)

    def __init__(self) -> None:
        super().__init__()
        self._waiting: deque[tuple[str, Callable[[Progress], Any], Callable[[Any], None]]] = deque()
        self._cancelled = threading.Event()
        self._lane = Lane(self)
        self._title, self._bar = theme.label(wrap=False), QProgressBar()
        self._bar.setFixedSize(160, 16)
        button = QToolButton()
        button.setText("Cancel")
        button.clicked.connect(self.cancel)
        self._progressed.connect(self._show_progress)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for widget in (self._title, self._bar, button):
            layout.addWidget(widget)
        self.hide()

    @property
    def busy(self) -> bool:
        return self._lane.busy

    def start(
        self,
        title: str,
        work: Callable[[Progress], Result],
        done: Callable[[Result], None] = lambda _: None,
    ) -> None:
        """Queue `work` for the background. `done` gets its result on the GUI thread."""
        self.said.emit("")
        self._waiting.append((title, work, done))
        self._next()

    def cancel(self) -> None:
        """Cancel the running task. Those that wait go on."""
        self._cancelled.set()

    def stop(self) -> None:
        """Drop every task, and wait until the running one has let go."""
        self._waiting.clear()
        self.cancel()
        self._lane.close()
        self._lane = Lane(self)
        self.hide()

    def _next(self) -> None:
        if self.busy:
            return
        self.setVisible(bool(self._waiting))
        self.busy_changed.emit(bool(self._waiting))
        if not self._waiting:
            return
        title, work, done = self._waiting.popleft()
        self._cancelled.clear()
        self._title.setText(title)
        self._show_progress(0, 0)

        def attempt() -> Callable[[], None]:
            try:
                result = work(self._report)
            except CancelledError:
                return partial(self.said.emit, f"{title} was cancelled.")
            except Exception as error:
                return partial(self.failed.emit, error)
            return partial(done, result)

        self._lane.submit(attempt, self._end)

    def _end(self, outcome: Callable[[], None]) -> None:
        self.ended.emit()
        self._next()
        outcome()

    def _report(self, done: int, total: int) -> None:
        if self._cancelled.is_set():
            raise CancelledError
        self._progressed.emit(done, total)

    def _show_progress(self, done: int, total: int) -> None:
        self._bar.setRange(0, total)
        self._bar.setValue(done)
