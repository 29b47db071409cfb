"""The Agreement tab: the queue of disagreements, and any two graders compared."""

from collections import Counter
from functools import partial
from itertools import combinations
from typing import NamedTuple

from PySide6.QtCore import QEvent, QSignalBlocker, Qt
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QMenu, QTabWidget, QVBoxLayout, QWidget

from drusenstudio.analysis.agreement import Agreement, compare_graders, read_by_both
from drusenstudio.errors import DrusenStudioError
from drusenstudio.gui import theme
from drusenstudio.gui.chores import Chores
from drusenstudio.gui.jobs import Lane
from drusenstudio.gui.review.figures_panel import FiguresPanel
from drusenstudio.gui.review.pair_view import PairView
from drusenstudio.gui.session import Session
from drusenstudio.gui.widgets.fields import choice
from drusenstudio.gui.widgets.lesion_choice import LesionChoice
from drusenstudio.gui.widgets.rows import Column, RowsView
from drusenstudio.gui.widgets.tables import Table
from drusenstudio.parallel import Progress
from drusenstudio.study import Disagreement, Photo, PhotoReadings

_MASKED = "You are blinded to other graders' work, so it is hidden."
_TOO_FEW = "Agreement needs two graders. Choose Graders, Work as, or merge a copy of this study."
_NO_QUEUE = "Nothing waits to be settled."


class _Waiting(NamedTuple):
    """One row of the queue."""

    photo: Photo
    title: str
    disagreement: Disagreement


_QUEUE_COLUMNS = (
    Column[_Waiting]("Photograph", lambda row: row.title),
    Column[_Waiting]("Graders", lambda row: ", ".join(row.disagreement.graders)),
    Column[_Waiting]("Differ on", lambda row: ", ".join(row.disagreement.about)),
)


class AgreementTab(QWidget):
    """The queue needs no masks, so it follows the study. The figures wait until they are looked at."""

    def __init__(self, session: Session, chores: Chores, menu: QMenu) -> None:
        super().__init__()
        self._session, self._study, self._chores = session, session.study, chores
        self._lane = Lane(self)
        self._readings: list[PhotoReadings] = []
        self._agreement: Agreement | None = None
        self._why_none = ""
        self._read_at: object = None  # the state of the study that the queue shows
        self._compared: object = None  # the graders and approvals that the figures are of
        self._viewer: object = None  # for whom, and under what masking, the tab was filled
        self._wanted: Photo | None = None
        self._just_opened = False
        self.graders = choice([]), choice([])
        self.lesion = LesionChoice(session, self)
        self.queue = RowsView(_QUEUE_COLUMNS, lambda row: row.photo, _NO_QUEUE)
        self.panel, self.view = FiguresPanel(), PairView(session, chores, menu)
        self.figures, self.pane = self.panel.table, self.view.pane
        self.pairs = Table("Photograph", "Dice", "F1")
        self.pairs.sortByColumn(1, Qt.SortOrder.AscendingOrder)  # the worst first
        self.pairs.setSortingEnabled(True)
        self.pages, self._names_row = QTabWidget(documentMode=True), QWidget()
        self._lay_out()
        self._lane.failed.connect(session.failed)
        for box in self.graders:
            box.activated.connect(self._show_page)
        self.pages.currentChanged.connect(self._show_page)
        self.queue.selectionModel().selectionChanged.connect(self._open_chosen)
        self.pairs.itemSelectionChanged.connect(self._open_chosen)
        session.study_changed.connect(self._follow_study)
        session.lesions_changed.connect(self._show_page)

    def _lay_out(self) -> None:
        names = QHBoxLayout(self._names_row)
        names.setContentsMargins(0, 0, 0, 0)
        for box, word in zip(self.graders, ("Compare", "with"), strict=True):
            box.setSizeAdjustPolicy(
                QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
            )
            names.addWidget(theme.label(word, "note", wrap=False))
            names.addWidget(box, 1)
        self.pages.tabBar().setDrawBase(False)
        self.pages.addTab(self.queue, "To settle")
        self.pages.addTab(self.panel, "Figures")
        self.pages.addTab(self.pairs, "Photographs")
        left = QVBoxLayout()
        left.addWidget(self.lesion)
        left.addWidget(self.pages, 1)
        left.addWidget(self._names_row)
        layout = QHBoxLayout(self)
        layout.addLayout(left, 4)
        layout.addWidget(self.view, 5)

    @property
    def busy(self) -> bool:
        return self._lane.busy or self.view.lane.busy

    def shut(self) -> None:
        self._lane.close()
        self.view.lane.close()

    def open_disagreement(self, photo: Photo) -> None:
        """Select a photograph in the queue. Make this tab the current one first."""
        self._wanted, self._read_at = photo, None
        self._follow_study()

    def showEvent(self, event: QEvent) -> None:
        self._just_opened, self._read_at = True, None
        if self._agreement is None:  # the last comparison may have been cancelled
            self._compared = None
        self._follow_study()

    def hideEvent(self, event: QEvent) -> None:
        self._lane.forget()
        self.view.clear()

    def _follow_study(self) -> None:
        study = self._study
        if (viewer := (study.grader, study.masking)) != self._viewer:
            self._viewer, self._compared = viewer, None
            self._lane.forget()
            self._forget_all()
        if self.isVisible() and (state := (viewer, study.revision)) != self._read_at:
            self._read_at = state
            self._lane.submit(study.readings.all, self._take_readings)

    def _forget_all(self) -> None:
        """Empty the tab, which may hold what the grader now at work is not to see."""
        self._readings = []
        self._fill_queue()
        self._list_graders()
        self._show_agreement(None)
        self.view.clear()

    def _take_readings(self, readings: list[PhotoReadings]) -> None:
        self._readings = readings
        self._fill_queue()
        self._list_graders()
        with QSignalBlocker(self.pages):
            if self._wanted or (self._just_opened and self.queue.rows):
                self.pages.setCurrentWidget(self.queue)
            elif self._just_opened and self._on_queue:
                self.pages.setCurrentWidget(self.panel)
        self._wanted, self._just_opened = None, False
        self._show_page()

    def _fill_queue(self) -> None:
        """List what waits. When the selected photograph has been settled, the next is selected."""
        queue, title = self.queue, self._study.title
        place = max(queue.currentIndex().row(), 0)
        wanted = self._wanted or next((row.photo for row in queue.chosen()), None)
        rows = [
            _Waiting(one.photo, title(one.photo), one.disagreement)
            for one in self._readings
            if one.disagreement
        ]
        if self._study.masking.identity:  # the order of adding would show which are of one subject
            rows.sort(key=lambda row: row.title)
        with QSignalBlocker(queue.selectionModel()):
            queue.fill(rows)
            places = {row.photo: place for place, row in enumerate(queue.rows)}
            queue.selectRow(places[wanted] if wanted in places else min(place, len(rows) - 1))
        queue.fit_columns()
        queue.viewport().update()
        self.pages.setTabText(0, f"To settle ({len(rows):,})")

    def _list_graders(self) -> None:
        """Offer those who have approved anything: at first, the two who share most readings."""
        names = sorted({name for one in self._readings for name in one.approved})
        readers = (sorted(one.approved.keys() - {one.settler}) for one in self._readings)
        shared = Counter(pair for some in readers for pair in combinations(some, 2))
        chosen: tuple[str, ...] = self._names
        if len(set(chosen) & set(names)) < 2:
            chosen = max(shared, key=shared.__getitem__, default=(*names, "", "")[:2])
        for box, name in zip(self.graders, chosen, strict=True):
            box.clear()
            box.addItems(names)
            box.setCurrentText(name)

    @property
    def _names(self) -> tuple[str, str]:
        return self.graders[0].currentText(), self.graders[1].currentText()

    @property
    def _on_queue(self) -> bool:
        return self.pages.currentWidget() is self.queue

    def _show_page(self) -> None:
        self._names_row.setVisible(not self._on_queue)
        if self.isVisible():
            if not self._on_queue:
                self._compare_if_due()
            self._open_chosen()

    def _compare_if_due(self) -> None:
        """Compare the two graders, unless their approvals are those that were last compared."""
        names, lesion = self._names, self._session.lesion
        shared = read_by_both(self._readings, names, lesion)
        due = names, lesion, [(x.approved[names[0]], x.approved[names[1]]) for x in shared]
        if due == self._compared:
            return
        self._compared = due
        self._show_agreement(None)
        if names[0] == names[1]:
            self._why_none = _TOO_FEW
            return

        def work(progress: Progress) -> Agreement | str:
            try:
                return compare_graders(self._study, names, progress, lesion)
            except DrusenStudioError as error:
                return str(error)

        self._chores.start("Comparing graders", work, partial(self._take_comparison, due))

    def _take_comparison(self, compared: object, found: Agreement | str) -> None:
        if compared is not self._compared:
            return
        if isinstance(found, str):
            self._why_none = found
        else:
            self._show_agreement(found)
        self._open_chosen()

    def _show_agreement(self, agreement: Agreement | None) -> None:
        self._agreement, self._why_none = agreement, ""
        self.panel.show_agreement(agreement)
        rows = [
            (self._study.title(one.photo), _rounded(one.pixels.dice), _rounded(one.regions.dice))
            for one in (agreement.pairs if agreement else [])
        ]
        self.pairs.fill(rows, current=0)

    def _open_chosen(self) -> None:
        """Show the photograph that is selected on the page in view."""
        if not self.isVisible():
            return
        self.view.clear(_MASKED if self._study.masking.graders else self._why_none)
        if self._on_queue:
            for row in self.queue.chosen():
                self.view.open(row.photo, row.disagreement.graders, self._session.lesion)
        elif agreement := self._agreement:
            for place in self.pairs.selected():
                self.view.open(agreement.pairs[place].photo, agreement.graders, agreement.lesion)


def _rounded(score: float | None) -> float | None:
    return None if score is None else round(score, 3)
