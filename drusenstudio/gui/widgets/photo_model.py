"""Photographs as the rows of a list: a thumbnail, with the eye, visit and status in words."""

from contextlib import suppress
from functools import lru_cache
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor, QIcon, QPixmap

from drusenstudio.errors import StudyError
from drusenstudio.gui import theme
from drusenstudio.render.wording import capitalised
from drusenstudio.study import Listing, Photo, Study

Index = QModelIndex | QPersistentModelIndex


def _joined(*parts: str) -> str:
    return " · ".join(filter(None, parts))


def _eye_and_visit(row: Listing) -> str:
    visit = f"visit {row.visit}" if row.visit[:1].isdigit() else row.visit
    return capitalised(_joined(f"{row.eye} eye" if row.eye else "side unknown", visit))


def _status(row: Listing) -> str:
    """The grader's own progress, and who else has approved the photograph, or how many have."""
    others = ", ".join(row.others)
    if row.status == "new":
        return f"○ Read by {others}" if others else "○ New"
    approved = "● Approved" if row.finished else "◕ Part graded"
    own = "◐ Painted" if row.status == "painted" else approved
    return f"{own} +{len(row.others)}" if others else own


class PhotoModel(QAbstractListModel):
    """Holds `rows`, with each photograph's place by its id in `places`.

    Thumbnails are read only as their rows come into view.
    """

    def __init__(self, study: Study) -> None:
        super().__init__()
        self._study = study
        self.rows: list[Listing] = []
        self.places: dict[int, int] = {}
        self._with_subjects = False  # every row has a line for them or none, to be of one height
        self._thumbnail = lru_cache(400)(self._read_thumbnail)

    def _read_thumbnail(self, photo: Photo) -> QIcon:
        picture, icon = QPixmap(), QIcon()
        with suppress(StudyError):  # removed a moment ago
            picture.loadFromData(self._study.library.thumbnail(photo))
        for mode in (QIcon.Mode.Normal, QIcon.Mode.Selected):  # no tint on the selected one
            icon.addPixmap(picture, mode)
        return icon

    def show(self, rows: list[Listing]) -> None:
        """Show other rows. Views keep their place if the photographs are the same."""
        places = {row.photo.id: place for place, row in enumerate(rows)}
        with_subjects = any(row.subject or row.date for row in rows)
        if (places, with_subjects) != (self.places, self._with_subjects):
            self.beginResetModel()
            self.rows, self.places, self._with_subjects = rows, places, with_subjects
            self.endResetModel()
        elif rows != self.rows:
            self.rows = rows
            self.dataChanged.emit(self.index(0), self.index(len(rows) - 1))

    def update(self, row: Listing) -> None:
        """Show a change to one photograph, if it is listed."""
        if (place := self.places.get(row.photo.id)) is not None:
            self.show([*self.rows[:place], row, *self.rows[place + 1 :]])

    def rowCount(self, parent: Index = QModelIndex()) -> int:
        return len(self.rows)

    def _lines(self, row: Listing) -> list[str]:
        subject = [_joined(row.subject, row.date) or "No subject"] if self._with_subjects else []
        return [row.title, *subject, _eye_and_visit(row), _status(row)]

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        row = self.rows[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            return "\n".join(self._lines(row))
        if role == Qt.ItemDataRole.ToolTipRole:
            others = f"Approved by {', '.join(row.others)}" if row.others else ""
            return theme.plain_tip(_joined(*self._lines(row)[:-1], others))
        if role == Qt.ItemDataRole.DecorationRole:
            return self._thumbnail(row.photo)
        if role == Qt.ItemDataRole.ForegroundRole and row.finished:
            return QColor(theme.GOOD)
        return None
