"""Learns from many photographs in the background, so that the grader need not wait for it."""

import threading

from PySide6.QtCore import QObject, Signal

from drusenstudio.gui.jobs import CancelledError, Lane
from drusenstudio.study import Retraining, Study

_MOST_WAITED_FOR = 4
"""A retrain that must first read more photographs than this is a backlog."""


class _TooManyError(Exception):
    """Ends a retrain before it has begun, to hand it to the background."""


class Backlog(QObject):
    """Retrains a study: at once after a stroke, and in the background after an import or a merge.

    Until a backlog is `learnt`, the earlier model answers, refined by the open photograph's marks.
    `progressed` gives the photographs read and their total, which is 0 once the work has ended.
    """

    retrained = Signal(object)
    progressed = Signal(int, int)
    learnt = Signal()
    failed = Signal(Exception)
    _found = Signal()

    def __init__(self, study: Study, parent: QObject) -> None:
        super().__init__(parent)
        self._study, self._lane = study, Lane(self)
        self._working, self._closing = threading.Event(), threading.Event()
        self._found.connect(self._start)
        self._lane.failed.connect(self._fail)

    @property
    def busy(self) -> bool:
        return self._working.is_set()

    def retrain(self) -> None:
        """Retrain what is due, unless that is a backlog. Call it off the GUI thread."""
        if self.busy:
            return
        try:
            self._study.retrain(self._report, self._refuse_many)
        except _TooManyError:
            self._working.set()
            self._found.emit()

    def close(self) -> None:
        """Stop learning. What is left is still due when the study is next opened."""
        self._closing.set()
        self._lane.close()

    def _refuse_many(self, _done: int, total: int) -> None:
        """A progress callback that aborts a retrain if it must read too many photographs."""
        self._stop_if_closing()
        if total > _MOST_WAITED_FOR:
            raise _TooManyError

    def _start(self) -> None:
        if not self._closing.is_set():
            self._lane.submit(
                lambda: self._study.retrain(self._report, self._progress), lambda _: self._finish()
            )

    def _progress(self, done: int, total: int) -> None:
        self._stop_if_closing()
        self.progressed.emit(done, total)

    def _report(self, retraining: Retraining) -> None:
        self.retrained.emit(retraining)
        self._stop_if_closing()

    def _stop_if_closing(self) -> None:
        if self._closing.is_set():
            raise CancelledError

    def _finish(self) -> None:
        self._end()
        if not self._closing.is_set():
            self.learnt.emit()

    def _fail(self, error: Exception) -> None:
        """Report the error. `learnt` is not signalled, since its listeners would try again."""
        self._end()
        self.failed.emit(error)

    def _end(self) -> None:
        self._working.clear()
        self.progressed.emit(0, 0)
