"""A few labelled bars, each of which can be clicked."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

from drusenstudio.gui import theme
from drusenstudio.gui.widgets.tables import Table

_BAR_COLUMN = 2


class Bar(NamedTuple):
    """One bar, with its `figure` in words. `share` runs from 0 to 1, and a click signals `value`."""

    label: str
    figure: str
    share: float
    value: object
    colour: str = theme.ACCENT


class _Painter(QStyledItemDelegate):
    def __init__(self, table: "Bars") -> None:
        super().__init__(table)
        self._table = table

    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: QModelIndex | QPersistentModelIndex,
    ) -> None:
        super().paint(painter, option, index)
        bar, whole = self._table.bars[index.row()], QRectF(option.rect).adjusted(2, 6, -6, -6)
        painter.fillRect(whole, QColor(theme.PANEL))
        whole.setWidth(whole.width() * bar.share)
        painter.fillRect(whole, QColor(bar.colour))


class Bars(Table):
    """A bar chart as a table. `picked` gives the value of the bar that was clicked."""

    picked = Signal(object)

    def __init__(self, notice: str = "") -> None:
        super().__init__("", "", "", notice=notice)
        self.bars: Sequence[Bar] = []
        self.horizontalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(0)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setWordWrap(False)
        self.setItemDelegateForColumn(_BAR_COLUMN, _Painter(self))
        self.cellClicked.connect(lambda row, _: self.picked.emit(self.bars[row].value))

    def show_bars(self, bars: Sequence[Bar], marked: object = None) -> None:
        """Show the bars, with the one whose value is `marked` highlighted."""
        self.bars = bars
        self.clearSelection()
        current = next((row for row, bar in enumerate(bars) if bar.value == marked), None)
        self.fill([(bar.label, bar.figure, "") for bar in bars], current)
