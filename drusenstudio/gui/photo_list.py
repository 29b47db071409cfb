"""The list of photographs, with thumbnails, status and cluster."""

from contextlib import suppress
from functools import lru_cache
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import QListView, QVBoxLayout, QWidget

from drusenstudio.errors import StudyError
from drusenstudio.gui import theme
from drusenstudio.gui.session import Session
from drusenstudio.gui.widgets.fields import TextField
from drusenstudio.study import Listing, Photo, Study

Index = QModelIndex | QPersistentModelIndex
_STATUS = {"new": "○ New", "painted": "◐ Painted", "approved": "● Approved"}


class PhotoModel(QAbstractListModel):
    """Thumbnails are read only as their rows come into view."""

    def __init__(self, study: Study) -> None:
        super().__init__()
        self._study = study
        self.rows: list[Listing] = []
        self.places: dict[int, int] = {}
        self._thumbnail = lru_cache(400)(self._read_thumbnail)

    def _read_thumbnail(self, photo: Photo) -> QIcon:
        picture, icon = QPixmap(), QIcon()
        with suppress(StudyError):  # removed a moment ago
            picture.loadFromData(self._study.library.thumbnail(photo))
        for mode in (QIcon.Mode.Normal, QIcon.Mode.Selected):  # no tint on the selected one
            icon.addPixmap(picture, mode)
        return icon

    def show(self, rows: list[Listing]) -> None:
        if [row.photo.id for row in rows] != [row.photo.id for row in self.rows]:
            self.beginResetModel()
            self.places = {row.photo.id: place for place, row in enumerate(rows)}
            self.rows = rows
            self.endResetModel()
        elif rows != self.rows:
            self.rows = rows
            self.dataChanged.emit(self.index(0), self.index(len(rows) - 1))

    def rowCount(self, parent: Index = QModelIndex()) -> int:
        return len(self.rows)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        row = self.rows[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            about = " · ".join(filter(None, (row.subject, row.eye, row.date))) or "–"
            partly = row.status == "approved" and not row.finished
            status = "◕ Part graded" if partly else _STATUS[row.status]
            return f"{row.photo.name}\n{about}\n{status} · cluster {row.cluster}"
        if role == Qt.ItemDataRole.DecorationRole:
            return self._thumbnail(row.photo)
        if role == Qt.ItemDataRole.ForegroundRole and row.finished:
            return QColor(theme.GOOD)
        return None


class PhotoList(QWidget):
    """The list, under a filter. The open photograph stays listed even if it does not match."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.photos, self.view = PhotoModel(session.study), QListView()
        self.filter = TextField("Filter: subject, eye, date, status")
        self.view.setModel(self.photos)
        self.view.setIconSize(QSize(52, 48))
        self.view.setSpacing(3)
        self.view.setUniformItemSizes(True)
        self.view.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(4, 4, 0, 0)
        layout.addWidget(self.filter)
        layout.addWidget(self.view)
        self.view.selectionModel().currentChanged.connect(self._chosen)
        self.filter.textChanged.connect(self.reload)
        session.study_changed.connect(self.reload)
        session.graded.connect(self._update_row)
        session.photo_changed.connect(self._follow)
        session.upcoming = self.next_unapproved

    def reload(self) -> None:
        words, current = self.filter.text(), self._session.photo
        rows = self._session.study.library.listing()
        self.photos.show(
            [row for row in rows if not words or row.matches(words) or row.photo == current]
        )
        if self._position() is None:
            self._session.show(self.photos.rows[0].photo if self.photos.rows else None)
        self._follow()

    def _update_row(self, photo: Photo) -> None:
        if (position := self.photos.places.get(photo.id)) is not None:
            (self.photos.rows[position],) = self._session.study.library.listing(photo)
            self.view.update(self.photos.index(position))

    def _position(self) -> int | None:
        return self.photos.places.get(self._session.photo.id) if self._session.photo else None

    def _follow(self) -> None:
        if (
            position := self._position()
        ) is not None and position != self.view.currentIndex().row():
            self.view.setCurrentIndex(self.photos.index(position))

    def _chosen(self, index: QModelIndex) -> None:
        if index.isValid():
            self._session.show(self.photos.rows[index.row()].photo)

    def step(self, rows: int) -> None:
        position = self._position()
        if position is not None and 0 <= position + rows < len(self.photos.rows):
            self._session.show(self.photos.rows[position + rows].photo)

    def next_unapproved(self) -> Photo | None:
        """The first after the present one that has a lesion left to grade, going round."""
        position, rows = self._position() or 0, self.photos.rows
        onward = rows[position + 1 :] + rows[:position]
        return next((row.photo for row in onward if not row.finished), None)
