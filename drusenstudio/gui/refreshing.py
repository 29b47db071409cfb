"""Keeps a sheet's outlines and figures current, off the GUI thread.

An edit marks layers as due. The stages then run in order: retrain and predict, measure, and last
what nobody waits for, which is to prepare the approval and score the subject. Each has its own
lane, so a new stroke can be learnt while the one before is still being measured.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal

from drusenstudio.analysis.subjects import subject_score
from drusenstudio.errors import DrusenStudioError
from drusenstudio.grading.result import Result, SubjectScore
from drusenstudio.grading.splitting import numbered
from drusenstudio.gui.jobs import Lane
from drusenstudio.gui.sheet import Layer, Sheet
from drusenstudio.labels import DRUSEN
from drusenstudio.learning.compiling import is_compiling
from drusenstudio.learning.knowledge import Model, Prediction
from drusenstudio.study import Study

_Predicted = dict[Layer, tuple[Prediction, np.ndarray]]
_Measured = dict[Layer, tuple[Result, np.ndarray | None]]


class Refresher(QObject):
    """Works on `sheet`, the one on screen. Results for any other are dropped."""

    predicted = Signal()
    aligned = Signal()  # the sheet has taken the grid of its eye's other visits
    measured = Signal()
    said = Signal(str)
    _stood_in = Signal(object, object)

    def __init__(self, study: Study, retrain: Callable[[], None], parent: QObject) -> None:
        super().__init__(parent)
        self._study, self._retrain = study, retrain
        self.sheet: Sheet | None = None
        self.lanes = Lane(self), Lane(self), Lane(self)
        self._learning, self._measuring, self._scoring = self.lanes
        self._stood_in.connect(self._show_stand_in)

    def drop_sheet(self) -> None:
        """Stop working on the sheet. A retrain that is under way goes on."""
        self.sheet = None
        self._measuring.forget()
        self._scoring.forget()

    def refresh(self) -> None:
        """Retrain whatever is due, then predict the lesions that have changed."""
        sheet = self.sheet
        due = [one for one in sheet.layers.values() if one.prediction_due] if sheet else []
        self._learning.submit(partial(self._predict, sheet, due), partial(self._show, sheet))

    def _predict(self, sheet: Sheet | None, due: list[Layer]) -> _Predicted:
        if sheet and is_compiling() and sheet.layers[DRUSEN].prediction is None:
            self._stand_in(sheet)
        self._retrain()
        found = {}
        for layer in due:
            if sheet and sheet is self.sheet:
                prediction = self._study.learning.prediction(sheet.photo, layer.lesion)
                found[layer] = prediction, prediction.mask()
        return found

    def _stand_in(self, sheet: Sheet) -> None:
        """Offer the starter model's outlines, if a taught model's would still keep the grader waiting."""
        study = self._study
        if study.retrains_due() or study.learning.model_of(sheet.photo).taught:
            prediction = study.learning.prediction(sheet.photo, model=Model())
            if is_compiling() and not prediction.model.hidden:
                self._stood_in.emit(sheet, prediction)

    def _show_stand_in(self, sheet: Sheet, prediction: Prediction) -> None:
        """Draw the outlines alone. They are not the layer's prediction, so cannot be approved."""
        if sheet is self.sheet:
            sheet.layers[DRUSEN].predicted = prediction.mask()
            self.said.emit("These are first outlines. What the study has learnt follows shortly.")
            self.predicted.emit()

    def _show(self, sheet: Sheet | None, found: _Predicted) -> None:
        if sheet and sheet is self.sheet:
            for layer, (prediction, mask) in found.items():
                layer.prediction, layer.predicted = prediction, mask
                layer.prediction_due, layer.result_due = False, True
            self.predicted.emit()
            self.measure()

    def measure(self) -> None:
        """Measure the lesions whose results are due, with the predictions that they have."""
        if sheet := self.sheet:
            due = [one for one in sheet.layers.values() if one.result_due and one.prediction]
            self._measuring.submit(
                partial(self._measure, sheet, due), partial(self._show_results, sheet)
            )

    def _measure(self, sheet: Sheet, due: list[Layer]) -> _Measured:
        found = {}
        for layer in due:
            answer = self._study.answer(sheet.photo, layer.prediction, lesion=layer.lesion)
            drusen = answer.pieces.drusen if layer.lesion == DRUSEN else None
            found[layer] = (
                Result.of(answer),
                numbered(drusen, sheet.photo.shape) if drusen else None,
            )
        return found

    def _show_results(self, sheet: Sheet, found: _Measured) -> None:
        for layer, (result, numbers) in found.items():
            layer.result, layer.numbers, layer.result_due = result, numbers, False
        if any(result.geometry != sheet.geometry for result, _ in found.values()):
            sheet.read_records(self._study)
            self.aligned.emit()
        self.measured.emit()
        shown = [] if self._study.read_only else sheet.to_approve
        self._scoring.submit(
            partial(self._prepare_and_score, sheet, shown), partial(self._show_score, sheet)
        )

    def _prepare_and_score(self, sheet: Sheet, shown: list[Prediction]) -> SubjectScore | None:
        with suppress(DrusenStudioError):  # approving will meet it again, and report it
            for prediction in shown:
                edited_since = any(layer.prediction_due for layer in sheet.layers.values())
                if sheet is self.sheet and not edited_since:
                    self._study.grading.get_ready(sheet.photo, prediction)
        drusen = sheet.layers[DRUSEN].result
        return subject_score(self._study, sheet.photo, drusen) if drusen else None

    def _show_score(self, sheet: Sheet, score: SubjectScore | None) -> None:
        if score != sheet.score:
            sheet.score = score
            self.measured.emit()
