"""Runs work off the GUI thread."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

Result = TypeVar("Result")


class CancelledError(Exception):
    """Raised inside a job, by its progress callback, to end it."""


class Lane(QObject):
    """One job at a time, and the newest wins: it cancels those waiting.

    A stale result is dropped, but a failure never is.
    """

    failed = Signal(Exception)
    _finished = Signal(object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._worker = ThreadPoolExecutor(1)
        self._newest: Future[Any] | None = None
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return self._newest is not None

    def submit(
        self, work: Callable[[], Result], done: Callable[[Result], None] | None = None
    ) -> None:
        """Run `work` in the background, then `done` with its result on the GUI thread."""
        self.forget()
        self._newest = self._worker.submit(work)
        self._newest.add_done_callback(lambda job: self._finished.emit(job, done))

    def forget(self) -> None:
        if self._newest is not None:
            self._newest.cancel()
        self._newest = None

    def close(self) -> None:
        """Wait for the running job, and drop the rest."""
        self.forget()
        self._worker.shutdown()

    def _deliver(self, job: Future[Any], done: Callable[[Any], None] | None) -> None:
        wanted = job is self._newest
        if wanted:
            self._newest = None
        if job.cancelled() or isinstance(job.exception(), CancelledError):
            return
        if error := job.exception():
            self.failed.emit(error)
        elif wanted and done:
            done(job.result())
