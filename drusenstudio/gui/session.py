"""The open study and the photograph on screen. Every widget reads this, and hears its signals."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

import numpy as np
from PySide6.QtCore import QObject, Signal

from drusenstudio.analysis.subjects import subject_score
from drusenstudio.errors import DrusenStudioError
from drusenstudio.grading.result import Result, SubjectScore
from drusenstudio.gui.jobs import CancelledError, Lane
from drusenstudio.gui.sheet import Sheet
from drusenstudio.labels import mark_of
from drusenstudio.learning.knowledge import Prediction
from drusenstudio.render.viewport import pyramid
from drusenstudio.study import Photo, Region, Retraining, Study


class Session(QObject):
    photo_leaving = Signal()  # the last moment to finish a stroke
    photo_changed = Signal()
    sheet_changed = Signal()
    study_changed = Signal()  # photographs, statuses, clusters or versions
    graded = Signal(object)  # one photograph's status or details
    measured = Signal()
    retrained = Signal(object)
    said = Signal(str)  # for the status bar
    warned = Signal(str)  # for the banner
    failed = Signal(Exception)

    def __init__(self, study: Study, parent: QObject) -> None:
        super().__init__(parent)  # which frees it, and with it whatever its signals hold
        self.study = study
        self.photo: Photo | None = None
        self.sheet: Sheet | None = None
        self._closing = False
        self.upcoming: Callable[[], Photo | None] = lambda: None
        self._lanes = [Lane(self) for _ in range(5)]
        self._reading, self._learning, self._measuring, self._scoring, self._fetching = self._lanes
        for lane in self._lanes:
            lane.failed.connect(self.failed)
        self.retrained.connect(self._after_retraining)

    @property
    def busy(self) -> bool:
        return any(lane.busy for lane in self._lanes)

    @property
    def can_paint(self) -> bool:
        return self.sheet is not None and self.sheet.approval is None and not self.study.read_only

    def close(self) -> None:
        self._closing = True
        self.blockSignals(True)
        for lane in self._lanes:
            lane.close()
        self.study.close()

    def show(self, photo: Photo | None) -> None:
        if photo == self.photo:
            return
        self.photo_leaving.emit()
        self.photo, self.sheet = photo, None
        self.photo_changed.emit()
        self.sheet_changed.emit()
        self.measured.emit()
        for lane in (self._reading, self._measuring, self._scoring):
            lane.forget()
        if photo is not None:
            self._reading.submit(lambda: self._read(photo), self._take_sheet)

    def start_over(self, switch: Callable[[], object]) -> None:
        """Clear the screen, make a change of grader or of blinding, and read everything again."""
        photo = self.photo
        self.show(None)
        with self._reporting():
            switch()
        self.show(photo)
        self.study_changed.emit()

    def _read(self, photo: Photo) -> Sheet:
        sheet = Sheet(
            photo,
            pyramid(self.study.library.pixels(photo)),
            self.study.library.field(photo),
            np.empty(0),
        )
        sheet.read_grading(self.study)
        return sheet

    def _take_sheet(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.sheet_changed.emit()
        self.refresh()

    def refresh(self) -> None:
        """Retrain whatever is due, then predict the photograph on screen."""
        sheet = self.sheet

        def work() -> tuple[Prediction, np.ndarray] | None:
            if not self.study.read_only:
                with self._reporting():
                    self.study.retrain(self.retrained.emit, self._stop_if_closing)
            if sheet is None or sheet is not self.sheet:
                return None
            prediction = self.study.learning.prediction(sheet.photo)
            return prediction, prediction.mask()

        def done(answer: tuple[Prediction, np.ndarray] | None) -> None:
            if answer and sheet and sheet is self.sheet:
                first, (sheet.prediction, sheet.predicted) = sheet.prediction is None, answer
                self.sheet_changed.emit()
                self._measure(sheet)
                if first and (upcoming := self.upcoming()):
                    self._fetching.submit(lambda: self._fetch(upcoming))

        self._learning.submit(work, done)

    def _measure(self, sheet: Sheet) -> None:
        """The score comes second, since it waits for the visit's other photographs."""

        def measured(result: Result) -> None:
            sheet.result = result
            self.measured.emit()
            self._scoring.submit(lambda: subject_score(self.study, sheet.photo, result), scored)

        def scored(score: SubjectScore) -> None:
            if score != sheet.score:
                sheet.score = score
                self.measured.emit()

        self._measuring.submit(lambda: self.study.measure(sheet.photo, sheet.prediction), measured)

    def _fetch(self, photo: Photo) -> None:
        """Bring a photograph into the study's cache. A fault in it is told when it is opened."""
        with suppress(DrusenStudioError):
            self.study.learning.prediction(photo)

    def tell(self, summary: object, notes: Sequence[str] = ()) -> None:
        """How a task went. Notes stay on screen until they are dismissed."""
        self.said.emit(str(summary))
        if notes:
            self.warned.emit("\n".join(notes))

    def _after_retraining(self, retraining: Retraining) -> None:
        self.tell(retraining)
        if self.photo and not self._closing:
            self.graded.emit(self.photo)

    def _stop_if_closing(self, *_: int) -> None:
        if self._closing:
            raise CancelledError

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except DrusenStudioError as error:
            self.failed.emit(error)

    def paint(self, patch: np.ndarray, origin: tuple[int, int], brush: str) -> None:
        """A stroke shows as a mark only once it is on disk."""
        if sheet := self.sheet:
            with self._reporting():
                self.study.paint(sheet.photo, patch, brush, origin)
                Region(*origin, patch).fill(sheet.marks, mark_of(brush))
            self._changed()

    def change(self, action: Callable[[Photo], object]) -> bool:
        """Apply a study method to the photograph on screen. False if that failed."""
        succeeded = False
        if sheet := self.sheet:
            with self._reporting():
                action(sheet.photo)
                sheet.read_grading(self.study)
                succeeded = True
            self._changed()
        return succeeded

    def approve(self) -> bool:
        shown = self.sheet.prediction if self.sheet else None
        return shown is not None and self.change(lambda photo: self.study.approve(photo, shown))

    def catch_up(self) -> None:
        """Show what a background task has done to the study."""
        self.study_changed.emit()
        if not self.change(lambda _: None):
            self.refresh()

    def _changed(self) -> None:
        self.refresh()
        self.sheet_changed.emit()
        self.graded.emit(self.photo)
