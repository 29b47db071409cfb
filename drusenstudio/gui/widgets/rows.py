"""A read-only table for thousands of rows, which formats only those in view."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
)
from PySide6.QtGui import QColor, QPaintEvent
from PySide6.QtWidgets import QTableView

from drusenstudio.gui import theme
from drusenstudio.gui.widgets.tables import make_plain
from drusenstudio.names import natural_key

Index = QModelIndex | QPersistentModelIndex
Row = TypeVar("Row")

_WIDEST_COLUMN_PX = 280


@dataclass(frozen=True)
class Column(Generic[Row]):
    """How to show and sort one column. Without a `key`, it sorts by its text, with 2 before 10."""

    heading: str
    text: Callable[[Row], str]
    key: Callable[[Row], Any] | None = None
    colour: Callable[[Row], str | None] = lambda _: None

    def sort_key(self, row: Row) -> Any:
        return self.key(row) if self.key else natural_key(self.text(row))


class _Model(QAbstractTableModel, Generic[Row]):
    def __init__(self, columns: Sequence[Column[Row]]) -> None:
        super().__init__()
        self.columns = columns
        self.rows: list[Row] = []

    def rowCount(self, parent: Index = QModelIndex()) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index = QModelIndex()) -> int:
        return len(self.columns)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        if role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal:
            return self.columns[section].heading
        return None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        row, column = self.rows[index.row()], self.columns[index.column()]
        if role == Qt.ItemDataRole.DisplayRole:
            return column.text(row)
        if role == Qt.ItemDataRole.ToolTipRole:
            return theme.plain_tip(column.text(row))
        if role == Qt.ItemDataRole.ForegroundRole and (colour := column.colour(row)):
            return QColor(colour)
        return None


class RowsView(QTableView, Generic[Row]):
    """Shows rows under `columns`, and sorts them when a heading is clicked.

    `identify` tells rows apart, so that a selection outlasts sorting and refilling.
    `notice` is shown while there are no rows.
    """

    def __init__(
        self, columns: Sequence[Column[Row]], identify: Callable[[Row], object], notice: str = ""
    ) -> None:
        super().__init__()
        self.notice, self._identify = notice, identify
        self._model = _Model(columns)
        self._given: Sequence[Row] = []
        self.setModel(self._model)
        make_plain(self)
        self.setWordWrap(False)
        header = self.horizontalHeader()
        header.setResizeContentsPrecision(30)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorShown(True)
        header.setSortIndicatorClearable(True)
        header.setSectionsClickable(True)
        header.sortIndicatorChanged.connect(lambda *_: self.fill(self._given))

    @property
    def rows(self) -> list[Row]:
        """The rows in the order in which they are shown."""
        return self._model.rows

    def fill(self, rows: Sequence[Row]) -> None:
        """Show other rows, keeping the order, the selection and the place scrolled to."""
        chosen = set(map(self._identify, self.chosen()))
        header, scrolled = self.horizontalHeader(), self.verticalScrollBar().value()
        self._given, ordered = rows, list(rows)
        if (section := header.sortIndicatorSection()) >= 0:
            backwards = header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
            ordered.sort(key=self._model.columns[section].sort_key, reverse=backwards)
        self._model.beginResetModel()
        self._model.rows = ordered
        self._model.endResetModel()
        self._select([place for place, row in enumerate(ordered) if self._identify(row) in chosen])
        self.verticalScrollBar().setValue(scrolled)

    def fit_columns(self) -> None:
        """Make each column as wide as the rows in view need. The last takes what is left."""
        for column in range(self._model.columnCount() - 1):
            if not self.isColumnHidden(column):
                needed = self.sizeHintForColumn(column) + 8
                heading = self.horizontalHeader().sectionSizeHint(column)
                self.setColumnWidth(column, min(max(needed, heading), _WIDEST_COLUMN_PX))

    def chosen(self) -> list[Row]:
        """The selected rows, from the top down."""
        selection = self.selectionModel().selection()
        runs = map(selection.at, range(selection.count()))
        spans = (range(run.top(), run.bottom() + 1) for run in runs)
        return [self.rows[place] for place in sorted({place for span in spans for place in span})]

    def _select(self, places: list[int]) -> None:
        """Select rows as runs of neighbours, since Qt is slow with thousands of single ones."""
        selection, members = QItemSelection(), set(places)
        firsts = [place for place in places if place - 1 not in members]
        lasts = [place for place in places if place + 1 not in members]
        index, last_column = self._model.index, self._model.columnCount() - 1
        for first, last in zip(firsts, lasts, strict=True):
            selection.select(index(first, 0), index(last, last_column))
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.Select)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.rows:
            theme.paint_notice(self.viewport(), self.notice)
