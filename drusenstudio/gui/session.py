"""The open study and the photograph on screen. Every widget reads this, and hears its signals."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np
from PySide6.QtCore import QObject, Signal

from drusenstudio.errors import DrusenStudioError
from drusenstudio.grading.questions import Value
from drusenstudio.grading.splitting import Edit
from drusenstudio.gui.backlog import Backlog
from drusenstudio.gui.jobs import Lane
from drusenstudio.gui.look_ahead import LookAhead
from drusenstudio.gui.refreshing import Refresher
from drusenstudio.gui.sheet import Sheet
from drusenstudio.gui.shift_watch import ShiftWatch
from drusenstudio.labels import BRUSHES, DRUSEN, Mark
from drusenstudio.render.colours import lesion_colours
from drusenstudio.render.viewport import pyramid
from drusenstudio.study import Photo, Region, Retraining, Study

_SHARED_BRUSHES = {mark: brush for brush, mark in BRUSHES.items()}


class Session(QObject):
    """Widgets make their edits through it, and it keeps the sheet's overlays and figures current."""

    photo_leaving = Signal()  # the last moment to finish a stroke
    photo_changed = Signal()
    sheet_changed = Signal()
    lesions_changed = Signal()  # which are turned on, or which is chosen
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
        self.lesions, self.lesion = list(study.lesions), DRUSEN
        self.colours = lesion_colours(study.lesions.ever_used())
        self._ticks: dict[Photo, dict[str, bool]] = {}
        self.here_only = False  # whether new strokes teach no other photograph
        self._closing, self._refusals = False, 0
        self.upcoming: Callable[[], Photo | None] = lambda: None
        self._lanes: list[Lane] = []
        self._reading, self._refresher = Lane(self), Refresher(study, self._retrain, self)
        self._refresher.predicted.connect(self.sheet_changed)
        self._refresher.said.connect(self.said)
        self._refresher.predicted.connect(self._look_ahead)
        self._refresher.aligned.connect(self.sheet_changed)
        self._refresher.measured.connect(self.measured)
        self._ahead = LookAhead(study, self._read, self)
        self.shifts = ShiftWatch(study, self)
        for lane in (self._reading, *self._refresher.lanes, self._ahead.lane, self.shifts.lane):
            self.adopt(lane)
        self.retrained.connect(self._after_retraining)
        self.backlog = Backlog(study, self)
        self.backlog.retrained.connect(self.retrained)
        self.backlog.retrained.connect(self._watch)
        self.backlog.learnt.connect(self.catch_up)
        self.backlog.failed.connect(self.failed)

    @property
    def sheet(self) -> Sheet | None:
        """What is on screen. It is None until the photograph has been read."""
        return self._refresher.sheet

    @property
    def busy(self) -> bool:
        """Whether any background work for the screen is under way."""
        return any(lane.busy for lane in self._lanes)

    @property
    def can_paint(self) -> bool:
        """Whether the chosen lesion of the photograph on screen is open to strokes."""
        return (
            self.sheet is not None and not self.sheet.chosen.approved and not self.study.read_only
        )

    def adopt(self, lane: Lane) -> None:
        """Count a widget's lane as the session's own: for `busy`, for failures and for closing."""
        self._lanes.append(lane)
        lane.failed.connect(self.failed)

    def close(self) -> None:
        """Stop the background work, and close the study."""
        self._closing = True
        self.blockSignals(True)
        self.shifts.forget()
        self.backlog.close()
        for lane in self._lanes:
            lane.close()
        self.study.close()

    def show(self, photo: Photo | None) -> None:
        """Put a photograph on screen: at once if it was made ready, or else when it is read."""
        if photo == self.photo:
            return
        self.photo_leaving.emit()
        self.photo = photo
        self._reading.forget()
        self._refresher.drop_sheet()
        self.photo_changed.emit()
        if ready := self._ahead.take(photo):
            self._take_sheet(ready)
        else:
            self.sheet_changed.emit()
            if photo is not None:
                self._reading.submit(lambda: self._read(photo), self._take_sheet)
        self.measured.emit()

    def start_over(self, switch: Callable[[], object]) -> None:
        """Clear the screen, make a change of grader or of masking, and read everything again."""
        photo = self.photo
        self.show(None)
        self._ticks.clear()
        self.study.grading.edits.forget()
        self.shifts.forget()
        with self._reporting():
            switch()
        self.show(photo)
        self.study_changed.emit()

    def choose(self, lesion: str) -> None:
        """Make a lesion the one that the tools paint and the tabs show."""
        self.photo_leaving.emit()
        self.lesion = lesion
        if self.sheet:
            self.sheet.lesion = lesion
        self.lesions_changed.emit()
        self.sheet_changed.emit()
        self.measured.emit()

    def tick(self, lesion: str, graded: bool) -> None:
        """Say whether approving the photograph on screen is to grade a lesion."""
        if self.sheet:
            self.sheet.ticks[lesion] = graded
            self.sheet_changed.emit()
            self.measured.emit()

    def turn_on_only(self, lesions: Collection[str]) -> None:
        """Grade these lesions from now on, and no others but drusen."""
        self.photo_leaving.emit()
        with self._reporting():
            kept = {DRUSEN, *map(self.study.add_lesion, lesions)}
            for lesion in set(self.study.lesions) - kept:
                self.study.lesions.turn_off(lesion)
        self.catch_up()

    def _follow_lesions(self) -> None:
        """Take up the study's lesions, which an import or a merge can change too."""
        if (lesions := list(self.study.lesions)) != self.lesions:
            self.lesions, self.colours = lesions, lesion_colours(self.study.lesions.ever_used())
            if self.sheet:
                self.sheet.read_grading(self.study)
            self.choose(self.lesion if self.lesion in lesions else DRUSEN)

    def _read(self, photo: Photo) -> Sheet:
        library, ticks = self.study.library, self._ticks.setdefault(photo, {})
        sheet = Sheet(photo, pyramid(library.pixels(photo)), library.field(photo), ticks)
        sheet.read_grading(self.study)
        return sheet

    def _take_sheet(self, sheet: Sheet) -> None:
        self._follow_lesions()
        if list(sheet.layers) != self.lesions:
            sheet.read_grading(self.study)
        self._refresher.sheet, sheet.lesion = sheet, self.lesion
        self.sheet_changed.emit()
        self.refresh()

    def refresh(self) -> None:
        """Retrain whatever is due, then bring the outlines and figures on screen up to date."""
        self._refresher.refresh()

    def _retrain(self) -> None:
        if not self.study.read_only:
            with self._reporting():
                self.backlog.retrain()

    def _look_ahead(self) -> None:
        if (sheet := self.sheet) and not sheet.looked_ahead:
            sheet.looked_ahead = True
            self._ahead.prepare(sheet.photo if self.can_paint else None, self.upcoming())

    def tell(self, summary: object, notes: Sequence[str] = ()) -> None:
        """Say how a task went. Notes stay on screen until they are dismissed."""
        self.said.emit(str(summary))
        if notes:
            self.warned.emit("\n".join(notes))

    def _after_retraining(self, retraining: Retraining) -> None:
        self.tell(f"Learnt from the {retraining.lesion} marks in {retraining.seconds:.2f} s")
        if self.photo and not self._closing:
            self.graded.emit(self.photo)

    def _watch(self, retraining: Retraining) -> None:
        if not self._closing:
            self.shifts.note(retraining)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except DrusenStudioError as error:
            self._refusals += 1
            self.failed.emit(error)

    @contextmanager
    def _editing(self, photo: Photo) -> Iterator[None]:
        """Within it, changes to a photograph are one step of undo, and a refusal is reported."""
        with self._reporting(), self.study.grading.edits.recording(photo):
            yield

    def finish_edits(self) -> bool:
        """Store the stroke or the typing that is under way. False if it was refused."""
        before = self._refusals
        self.photo_leaving.emit()
        return self._refusals == before

    def paint(self, patch: np.ndarray, origin: tuple[int, int], mark: Mark) -> None:
        """Make a stroke of the chosen lesion. It shows as a mark only once it is on disk."""
        if sheet := self.sheet:
            brush = _SHARED_BRUSHES.get(mark, sheet.lesion)
            here_only = self.here_only and mark in (Mark.LESION, Mark.BACKGROUND)
            with self._editing(sheet.photo):
                self.study.grading.paint(sheet.photo, patch, brush, origin, sheet.lesion, here_only)
                sheet.show_stroke(self.study, Region(*origin, patch), mark, here_only)
            self._changed()

    def lock(self, patch: np.ndarray, origin: tuple[int, int]) -> None:
        """Hold a part of the chosen lesion as it is on screen."""
        if self.sheet and (shown := self.sheet.prediction):
            grading = self.study.grading
            self.change(lambda photo: grading.lock(photo, patch, origin, shown, self.lesion))
        else:
            self.tell("Wait for the outlines, then lock them.")

    def edit_split(self, patch: np.ndarray, origin: tuple[int, int], edit: Edit) -> None:
        """Cut or join drusen. That changes only their count, so nothing is predicted again."""
        if sheet := self.sheet:
            with self._editing(sheet.photo):
                self.study.grading.edit_split(sheet.photo, patch, edit, origin)
            sheet.layers[DRUSEN].result_due = True
            self._refresher.measure()
            self.sheet_changed.emit()
            self.graded.emit(self.photo)

    def change(self, action: Callable[[Photo], object]) -> bool:
        """Apply a study method to the photograph on screen, as one edit. False if that failed."""
        succeeded = False
        if sheet := self.sheet:
            with self._editing(sheet.photo):
                action(sheet.photo)
                sheet.read_grading(self.study)
                succeeded = True
            self._changed()
        return succeeded

    def observe(self, answers: Callable[[], Mapping[str, Value]]) -> bool:
        """Store answers, which may raise InputError as they are read. False if that failed."""
        if (sheet := self.sheet) is None:
            return False
        before = self._refusals
        with self._editing(sheet.photo):
            self.study.observe(sheet.photo, **answers())
        gradable = sheet.observed.gradable
        sheet.read_records(self.study)
        if sheet.approval or sheet.observed.gradable != gradable:
            sheet.read_grading(self.study)
            self._changed()
        else:  # no outline can have moved
            for layer in sheet.layers.values():
                layer.result_due = True
            self._refresher.measure()
            self.sheet_changed.emit()
            self.graded.emit(self.photo)
        return self._refusals == before

    def approve(self, following: Photo | None = None) -> bool:
        """Approve what is on screen, and then show `following`. False if nothing was approved."""
        sheet, before = self.sheet, self._refusals
        if sheet is None or not (shown := sheet.to_approve):
            return False
        with self._editing(sheet.photo):
            self.study.approve(sheet.photo, shown, [one.model.lesion for one in shown])
        approved = self._refusals == before
        if approved and following:  # there is no need to read back what is leaving the screen
            self.shifts.postpone()
            self.graded.emit(sheet.photo)
            self.show(following)
        else:
            self._read_again()
        return approved

    def step(self, redo: bool) -> None:
        """Undo or redo one edit. Undoing an approval goes back to its photograph."""
        self.finish_edits()
        sheet, edits, step = self.sheet, self.study.grading.edits, None
        with self._reporting():
            if sheet:
                step = edits.redo(sheet.photo) if redo else edits.undo(sheet.photo)
        if step is None:
            return
        if step.photo == self.photo:
            self._read_again()
        else:
            self._ahead.forget()
            self.graded.emit(step.photo)
            self.show(step.photo)
        self.tell(f"The {step.what} was {'redone' if redo else 'undone'}.")

    def catch_up(self) -> None:
        """Show what a background task has done to the study."""
        self._ahead.forget()
        if self.sheet:
            self.sheet.looked_ahead = False
        self._follow_lesions()
        self.study_changed.emit()
        if not self._read_again():
            self.refresh()

    def _read_again(self) -> bool:
        """Read the open photograph's grading again. False if there is none, or that failed."""
        return self.change(lambda _: None)

    def _changed(self) -> None:
        self._follow_lesions()
        self.shifts.postpone()
        self.refresh()
        self.sheet_changed.emit()
        self.graded.emit(self.photo)
