"""The list of photographs, with thumbnails, status and cluster."""

from contextlib import suppress
from functools import lru_cache
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import QListView

from drusenstudio.errors import StudyError
from drusenstudio.gui.session import Session
from drusenstudio.study.photos import Photo
from drusenstudio.study.study import Listing, Study

Index = QModelIndex | QPersistentModelIndex
_STATUS = {"new": "○ New", "painted": "◐ Painted", "approved": "● Approved"}
_APPROVED_TEXT = QColor("#9be3b4")


class PhotoModel(QAbstractListModel):
    """Thumbnails are read only as their rows come into view."""

    def __init__(self, study: Study) -> None:
        super().__init__()
        self._study = study
        self.rows: list[Listing] = []
        self._thumbnail = lru_cache(400)(self._read_thumbnail)

    def _read_thumbnail(self, photo: Photo) -> QIcon:
        picture, icon = QPixmap(), QIcon()
        with suppress(StudyError):  # removed a moment ago
            picture.loadFromData(self._study.thumbnail(photo))
        for mode in (QIcon.Mode.Normal, QIcon.Mode.Selected):  # no tint on the selected one
            icon.addPixmap(picture, mode)
        return icon

    def show(self, rows: list[Listing]) -> None:
        if [row.photo.id for row in rows] != [row.photo.id for row in self.rows]:
            self.beginResetModel()
            self.rows = rows
            self.endResetModel()
        elif rows != self.rows:
            self.rows = rows
            self.dataChanged.emit(self.index(0), self.index(len(rows) - 1))

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return len(self.rows)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        row = self.rows[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            return f"{row.photo.name}\n{_STATUS[row.status]} · cluster {row.cluster}"
        if role == Qt.ItemDataRole.DecorationRole:
            return self._thumbnail(row.photo)
        if role == Qt.ItemDataRole.ForegroundRole and row.status == "approved":
            return _APPROVED_TEXT
        return None


class PhotoList(QListView):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.photos = PhotoModel(session.study)
        self.setModel(self.photos)
        self.setIconSize(QSize(60, 52))
        self.setUniformItemSizes(True)
        self.setSpacing(1)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.selectionModel().currentChanged.connect(self._chosen)
        session.study_changed.connect(self.reload)
        session.photo_changed.connect(self._follow)

    def reload(self) -> None:
        self.photos.show(self._session.study.listing())
        if self._position() is None:
            self._session.show(self.photos.rows[0].photo if self.photos.rows else None)
        self._follow()

    def _position(self) -> int | None:
        current = self._session.photo
        return next((i for i, row in enumerate(self.photos.rows) if row.photo == current), None)

    def _follow(self) -> None:
        if (position := self._position()) is not None and position != self.currentIndex().row():
            self.setCurrentIndex(self.photos.index(position))

    def _chosen(self, index: QModelIndex) -> None:
        if index.isValid():
            self._session.show(self.photos.rows[index.row()].photo)

    def step(self, rows: int) -> None:
        position = self._position()
        if position is not None and 0 <= position + rows < len(self.photos.rows):
            self._session.show(self.photos.rows[position + rows].photo)

    def next_unapproved(self) -> Photo | None:
        """The first after the present one, going round."""
        position, rows = self._position() or 0, self.photos.rows
        onward = rows[position + 1 :] + rows[:position]
        return next((row.photo for row in onward if row.status != "approved"), None)
