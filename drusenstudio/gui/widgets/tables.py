"""A plain, read-only table."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from PySide6.QtCore import QItemSelection, QItemSelectionModel, QSignalBlocker, Qt
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QTableView,
    QTableWidget,
    QTableWidgetItem,
)

from drusenstudio.gui import theme

_PLACE = Qt.ItemDataRole.UserRole


def make_plain(table: QTableView) -> None:
    """Give a table the program's look: read-only, with no grid, and selected a row at a time."""
    table.horizontalHeader().setStretchLastSection(True)
    table.horizontalHeader().setHighlightSections(False)
    table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
    table.verticalHeader().hide()
    table.verticalHeader().setDefaultSectionSize(table.fontMetrics().height() + 8)
    table.setShowGrid(False)
    table.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
    table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
    table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)


class Table(QTableWidget):
    """A small table of values. `notice` is shown while there are no rows."""

    def __init__(self, *headings: str, notice: str = "") -> None:
        super().__init__(0, len(headings))
        self._notice = notice
        self.horizontalHeader().setResizeContentsPrecision(100)
        self.setHorizontalHeaderLabels(headings)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        make_plain(self)

    def fill(self, rows: Sequence[Sequence[object]], current: int | None = None) -> None:
        """Show `rows`, and quietly select `current` or keep the selection. Numbers sort as numbers."""
        kept = set(self.selected()) if current is None else set()
        with self._quietly():
            self.clearSelection()
            self.setRowCount(len(rows))
            for row, values in enumerate(rows):
                self._set_row(row, row, values)
        with QSignalBlocker(self):
            selection, index = QItemSelection(), self.model().index
            for row in self._rows_of(kept):
                selection.select(index(row, 0), index(row, self.columnCount() - 1))
            self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.Select)
            if current is not None:
                self.selectRow(current)

    def refill(self, place: int, values: Sequence[object]) -> None:
        """Change one of the rows that `fill` was given."""
        with self._quietly():
            for row in self._rows_of({place}):
                self._set_row(row, place, values)

    @contextmanager
    def _quietly(self) -> Iterator[None]:
        """Keep Qt from sorting the rows and measuring the columns again after every cell."""
        sorting, header = self.isSortingEnabled(), self.horizontalHeader()
        with QSignalBlocker(self):
            self.setSortingEnabled(False)
            header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
            yield
            self.setSortingEnabled(sorting)
            header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)

    def _set_row(self, row: int, place: int, values: Sequence[object]) -> None:
        for column, value in enumerate(values):
            item = QTableWidgetItem()
            item.setData(Qt.ItemDataRole.DisplayRole, value)
            item.setData(_PLACE, place)
            self.setItem(row, column, item)

    def _rows_of(self, places: set[int]) -> list[int]:
        rows = range(self.rowCount() if places else 0)
        return [row for row in rows if self.model().index(row, 0).data(_PLACE) in places]

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.rowCount():
            theme.paint_notice(self.viewport(), self._notice)

    def selected(self) -> list[int]:
        """The selected rows' places in what `fill` was given, however they are sorted now."""
        return [index.data(_PLACE) for index in self.selectionModel().selectedRows()]
