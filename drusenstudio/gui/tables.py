"""A plain, read-only table."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QTableWidget,
    QTableWidgetItem,
    QTableWidgetSelectionRange,
)


class Table(QTableWidget):
    def __init__(self, *headings: str) -> None:
        super().__init__(0, len(headings))
        self.setHorizontalHeaderLabels(headings)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.horizontalHeader().setStretchLastSection(True)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.setShowGrid(False)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)

    def fill(self, rows: Sequence[Sequence[object]], current: int | None = None) -> None:
        """Show `rows`, and quietly select `current` or keep the selection. Numbers sort as numbers."""
        self.blockSignals(True)
        sorting = self.isSortingEnabled()
        self.setSortingEnabled(False)
        kept = set(self.selected()) if current is None else set()
        self.clearSelection()
        self.setRowCount(len(rows))
        for row, values in enumerate(rows):
            for column, value in enumerate(values):
                item = QTableWidgetItem()
                item.setData(Qt.ItemDataRole.DisplayRole, value)
                item.setData(Qt.ItemDataRole.UserRole, row)
                self.setItem(row, column, item)
        self.setSortingEnabled(sorting)
        for row in range(self.rowCount()) if kept else ():
            if self.model().index(row, 0).data(Qt.ItemDataRole.UserRole) in kept:
                self.setRangeSelected(
                    QTableWidgetSelectionRange(row, 0, row, self.columnCount() - 1), True
                )
        if current is not None:
            self.selectRow(current)
        self.blockSignals(False)

    def selected(self) -> list[int]:
        """The selected rows' places in what `fill` was given, however they are sorted now."""
        return [
            index.data(Qt.ItemDataRole.UserRole) for index in self.selectionModel().selectedRows()
        ]
