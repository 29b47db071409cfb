"""Watches for a run of retrains that has moved other photographs' areas by much."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from PySide6.QtCore import QObject, QTimer, Signal

from drusenstudio.errors import StudyError
from drusenstudio.gui.jobs import CancelledError, Lane
from drusenstudio.study import Retraining, Shift, Study

PAUSE_MS = 1500
"""How long after the last retrain a run is judged."""
GAP_S = 10.0
"""A longer wait between two retrains starts a new run, unless this one is waiting for an answer."""


@dataclass(frozen=True)
class Finding:
    """A shift, the first of the retrains that caused it, and how many of them there were."""

    shift: Shift
    first: Retraining
    retrains: int


@dataclass
class _Run:
    retrainings: list[Retraining] = field(default_factory=list)
    ended: float = 0.0
    judged: bool = False


class ShiftWatch(QObject):
    """`findings` holds what the grader has yet to keep or undo, by cluster and lesion."""

    changed = Signal()

    def __init__(self, study: Study, parent: QObject) -> None:
        super().__init__(parent)
        self._study, self.lane = study, Lane(self)
        self._runs: dict[tuple[int, str], _Run] = {}
        self._round = 0  # a judgement stops when this moves on
        self.findings: dict[tuple[int, str], Finding] = {}
        self.pause = QTimer(self, singleShot=True, interval=PAUSE_MS)
        self.pause.timeout.connect(self._judge)

    def note(self, retraining: Retraining) -> None:
        topic, now = (retraining.cluster, retraining.lesion), time.monotonic()
        run = self._runs.setdefault(topic, _Run())
        if run.judged and now - run.ended > GAP_S and topic not in self.findings:
            run.retrainings.clear()
        run.retrainings.append(retraining)
        run.ended, run.judged = now, False
        self.postpone()

    def postpone(self) -> None:
        """Give way to a stroke, and judge whatever is open once the grader pauses."""
        self._stop()
        if self.findings or not all(run.judged for run in self._runs.values()):
            self.pause.start()

    def forget(self) -> None:
        """Keep what has been learnt, and judge the next retrain by itself."""
        self._stop()
        self._runs, self.findings = {}, {}
        self.changed.emit()

    def undoing(self) -> Callable[[], None]:
        """The work of undoing every finding, to be run in the background."""
        firsts = [finding.first for finding in self.findings.values()]
        self.forget()

        def undo() -> None:
            for retraining in firsts:
                self._study.learning.undo(retraining)

        return undo

    def _stop(self) -> None:
        self._round += 1
        self.pause.stop()
        self.lane.forget()

    def _judge(self) -> None:
        this_round = self._round
        runs = {
            topic: list(run.retrainings)
            for topic, run in self._runs.items()
            if not run.judged or topic in self.findings
        }

        def go_on(*_: int) -> None:
            if self._round != this_round:
                raise CancelledError

        def work() -> dict[tuple[int, str], Finding]:
            found = {}
            for topic, run in runs.items():
                kept = {None, *(version.id for version in self._study.versions(*topic))}
                if undoable := [one for one in run if one.replaced in kept]:
                    with suppress(StudyError):  # a retrain has just dropped the version
                        if shift := self._study.learning.shift(undoable[0], go_on):
                            retrains = len(run) - run.index(undoable[0])
                            found[topic] = Finding(shift, undoable[0], retrains)
            return found

        def done(found: dict[tuple[int, str], Finding]) -> None:
            for topic in runs:
                self._runs[topic].judged = True
            self.findings = found
            self.changed.emit()

        self.lane.submit(work, done)
