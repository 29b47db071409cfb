"""The list of photographs beside the tabs: all of them, a worklist, or the disagreements."""

from PySide6.QtCore import QModelIndex, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtWidgets import QListView, QVBoxLayout, QWidget

from drusenstudio.analysis.overview import Viewer
from drusenstudio.gui.jobs import CancelledError, Lane
from drusenstudio.gui.session import Session
from drusenstudio.gui.widgets.fields import TextField, ValueChoice
from drusenstudio.gui.widgets.photo_model import PhotoModel
from drusenstudio.study import Listing, Photo, PhotoReadings

WORKLIST, DISAGREEMENTS = "worklist", "disagreements"


class PhotoList(QWidget):
    """Lists what `source` and `filter` let through, and opens the photograph that is chosen.

    The open photograph stays listed even if it does not match. Stepping follows the list's order.
    `finished_with` is signalled when the keyboard should go back to the open tab.
    """

    finished_with = Signal()
    disagreement_chosen = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._study = session, session.study
        self._all: dict[int, Listing] = {}
        self._worklist: list[int] | None = None
        self._disagreements: list[int] = []
        self._viewer: Viewer | None = None
        self._lane, self._closing = Lane(self), False
        self.photos, self.view = PhotoModel(session.study), QListView()
        self.source = ValueChoice("All photographs")
        self.filter = TextField("Filter: subject, eye, visit, status")
        self._lay_out()
        self.view.selectionModel().currentChanged.connect(self._chosen)
        self.view.clicked.connect(self._clicked)
        self.filter.textChanged.connect(self._show)
        self.filter.returnPressed.connect(self.finished_with)
        self.source.activated.connect(self._change_source)
        self._lane.failed.connect(session.failed)
        session.study_changed.connect(self.reload)
        session.graded.connect(self._update_row)
        session.photo_changed.connect(self._follow)
        session.upcoming = self.next_unapproved

    def _lay_out(self) -> None:
        self.view.setModel(self.photos)
        self.view.setIconSize(QSize(52, 48))
        self.view.setSpacing(3)
        self.view.setUniformItemSizes(True)
        self.view.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.source.setMinimumWidth(120)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(4, 4, 0, 0)
        for widget in (self.source, self.filter, self.view):
            layout.addWidget(widget)

    @property
    def busy(self) -> bool:
        return self._lane.busy

    def shut(self) -> None:
        """Stop the list's background work, before the study closes."""
        self._closing = True
        self._lane.close()

    # What is listed

    def reload(self) -> None:
        """Read the study again. A grader who sits down to a worklist starts where they left it."""
        worklist, had_worklist = self._study.worklists.of(), self._worklist is not None
        before, self._viewer = self._viewer, Viewer.of(self._study)
        new_grader = before is None or before.grader != self._viewer.grader
        self._all = {row.photo.id: row for row in self._study.library.listing()}
        self._worklist = None if worklist is None else [photo.id for photo in worklist]
        if before != self._viewer and self._viewer.masking.identity:
            with QSignalBlocker(self.filter):  # it may hold a subject's name
                self.filter.clear()
        self._offer_sources()
        if worklist is not None and (new_grader or not had_worklist):
            self.source.choose(WORKLIST)
            self._start_at_top()
        self._show()
        self._find_disagreements()

    def _offer_sources(self) -> None:
        sources = {}
        if self._worklist is not None:
            rows = self._rows_of(self._worklist)
            done = sum(row.finished for row in rows)
            sources[WORKLIST] = f"My worklist: {done:,} of {len(rows):,} done"
        if any(len(row.others) + (row.status == "approved") > 1 for row in self._all.values()):
            sources[DISAGREEMENTS] = "Disagreements"
            if self.source.value == DISAGREEMENTS:
                sources[DISAGREEMENTS] += f": {len(self._disagreements):,} to settle"
        self.source.offer(sources)
        self.source.setVisible(bool(sources))

    def _rows_of(self, photo_ids: list[int]) -> list[Listing]:
        return [self._all[one] for one in photo_ids if one in self._all]

    def _matching(self, kept: Listing | None = None) -> list[Listing]:
        """The source's rows that pass the filter. `kept` stays in its place even if it does not."""
        chosen = {WORKLIST: self._worklist, DISAGREEMENTS: self._disagreements}
        photo_ids = chosen.get(self.source.value)
        rows = self._rows_of(list(self._all) if photo_ids is None else photo_ids)
        words = self.filter.text()
        return [row for row in rows if row is kept or row.matches(words)] if words else rows

    def _show(self) -> None:
        photo = self._session.photo
        opened = self._all.get(photo.id) if photo else None
        rows = self._matching(kept=opened)
        if opened and opened not in rows:
            rows.insert(0, opened)
        self.photos.show(rows)
        if opened is None:
            self._session.show(rows[0].photo if rows else None)
        self._mark_open()

    def _change_source(self) -> None:
        if self.source.value == WORKLIST:
            self._start_at_top()
        self._offer_sources()
        self._show()
        self._find_disagreements(and_open=True)
        self.finished_with.emit()

    def _start_at_top(self) -> None:
        """Open the first listed photograph that is still to be graded."""
        if rows := self._matching():
            self._session.show(next((row for row in rows if not row.finished), rows[0]).photo)

    def _find_disagreements(self, and_open: bool = False) -> None:
        def go_on(*_: int) -> None:
            if self._closing:
                raise CancelledError

        def found(queue: list[PhotoReadings]) -> None:
            self._disagreements = [one.photo.id for one in queue]
            self._offer_sources()
            if and_open and queue:
                self.disagreement_chosen.emit(queue[0].photo)
            self._show()

        self._lane.forget()
        if self.source.value == DISAGREEMENTS:
            self._lane.submit(lambda: self._study.readings.disagreements(go_on), found)

    def _update_row(self, photo: Photo | None) -> None:
        if photo and photo.id in self._all:
            (row,) = self._study.library.listing(photo)
            if row != self._all[photo.id]:
                self._all[photo.id] = row
                self.photos.update(row)
                self._mark_open()
                self._offer_sources()
                self._find_disagreements()

    # Moving about

    def _position(self) -> int | None:
        return self.photos.places.get(self._session.photo.id) if self._session.photo else None

    def _follow(self) -> None:
        """List and mark a photograph that was opened from anywhere."""
        photo = self._session.photo
        if photo and photo.id in self._all and self._position() is None:
            self._show()
        self._mark_open()

    def _mark_open(self) -> None:
        position = self._position()
        if position is not None and position != self.view.currentIndex().row():
            self.view.setCurrentIndex(self.photos.index(position))

    def _chosen(self, index: QModelIndex) -> None:
        if index.isValid():
            self._session.show(self.photos.rows[index.row()].photo)

    def _clicked(self, index: QModelIndex) -> None:
        photo = self.photos.rows[index.row()].photo
        if self.source.value == DISAGREEMENTS and photo.id in self._disagreements:
            self.disagreement_chosen.emit(photo)
        self.finished_with.emit()

    def step(self, rows: int) -> None:
        """Open the photograph that lies some rows down the list, or up it if `rows` is negative."""
        position = self._position()
        if position is not None and 0 <= position + rows < len(self.photos.rows):
            self._session.show(self.photos.rows[position + rows].photo)

    def next_unapproved(self) -> Photo | None:
        """The first photograph after the open one that has a lesion left to grade, going round.

        On a worklist, it is never one that is listed only because it was opened.
        """
        position, rows = self._position() or 0, self.photos.rows
        onward = [row.photo for row in rows[position + 1 :] + rows[:position] if not row.finished]
        if self.source.value == WORKLIST:
            mine = set(self._worklist or ())
            onward = [photo for photo in onward if photo.id in mine]
        return next(iter(onward), None)
