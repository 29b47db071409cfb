"""Gets the next photograph ready while the grader works on this one."""

from collections.abc import Callable
from contextlib import suppress

from PySide6.QtCore import QObject

from drusenstudio.errors import DrusenStudioError
from drusenstudio.gui.jobs import Lane
from drusenstudio.gui.sheet import Sheet
from drusenstudio.study import Photo, Study


class LookAhead:
    """Holds one sheet with its predictions, so that it can be shown with no wait.

    The model may learn more meanwhile, so those predictions stay due, and are made again on screen.
    """

    def __init__(self, study: Study, read: Callable[[Photo], Sheet], parent: QObject) -> None:
        self._study, self._read, self.lane = study, read, Lane(parent)
        self._ready: Sheet | None = None

    def prepare(self, painted: Photo | None, upcoming: Photo | None) -> None:
        """Prepare for a first stroke on one photograph, and then to show another."""
        self._ready = None
        self.lane.submit(lambda: self._work(painted, upcoming), self._keep)

    def _work(self, painted: Photo | None, upcoming: Photo | None) -> Sheet | None:
        with suppress(DrusenStudioError):  # it is reported if the grader does go there
            if painted:
                self._study.learning.prepare(painted)
            if upcoming:
                self._study.grading.geometry(
                    upcoming
                )  # which aligns it with its eye's other visits
                sheet = self._read(upcoming)
                for layer in sheet.layers.values():
                    layer.prediction = self._study.learning.prediction(upcoming, layer.lesion)
                    layer.predicted = layer.prediction.mask()
                return sheet
        return None

    def _keep(self, sheet: Sheet | None) -> None:
        self._ready = sheet

    def take(self, photo: Photo | None) -> Sheet | None:
        """This photograph's sheet, if it is the one that is ready. Nothing is kept afterwards."""
        ready = self._ready
        self.forget()
        if ready is None or ready.photo != photo:
            return None
        trims = self._study.learning.trims
        for layer in ready.layers.values():
            if not (layer.approved or layer.has_own_trim) and layer.trim != trims.of_study(
                layer.lesion
            ):
                return None  # the grader has since trimmed the whole study
        ready.read_records(self._study)  # another visit may have changed its scale
        return ready

    def forget(self) -> None:
        """Drop what is ready or under way, since the study may have changed."""
        self._ready = None
        self.lane.forget()
