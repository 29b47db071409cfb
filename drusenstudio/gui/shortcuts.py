"""The sheet of every shortcut, read from the menus so that it cannot fall behind them."""

from collections.abc import Iterator
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QLineEdit, QMainWindow, QMenu, QVBoxLayout

from drusenstudio.gui.widgets.rows import Column, RowsView
from drusenstudio.names import folded


class Shortcut(NamedTuple):
    menu: str
    keys: str
    action: str


_POINTER = [
    Shortcut("Canvas", "hold Space", "Hide the overlays"),
    Shortcut("Canvas", "right button", "Pan"),
    Shortcut("Canvas", "wheel", "Zoom"),
    Shortcut("Canvas", "pen's end", "Erase"),
]
_COLUMNS: list[Column[Shortcut]] = [
    Column("Menu", lambda row: row.menu),
    Column("Keys", lambda row: row.keys),
    Column("Action", lambda row: row.action),
]


def _of_menus(window: QMainWindow) -> Iterator[Shortcut]:
    for title in window.menuBar().actions():
        menu = title.menu()
        assert isinstance(menu, QMenu)
        for action in menu.actions():
            if action.isVisible() and not action.isSeparator():
                keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
                yield Shortcut(title.iconText(), keys, action.iconText())


class ShortcutSheet(QDialog):
    """Lists the window's menu entries with their keys, under a box that searches them."""

    def __init__(self, window: QMainWindow) -> None:
        super().__init__(window)
        self.setWindowTitle("Shortcuts")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(640, 690)
        self._all = [*_POINTER, *_of_menus(window)]
        self.search = QLineEdit(placeholderText="Find an action, a menu or a key")
        self.table = RowsView(_COLUMNS, lambda row: row, "Nothing matches.")
        layout = QVBoxLayout(self)
        layout.addWidget(self.search)
        layout.addWidget(self.table)
        self.search.textChanged.connect(self._show)
        self._show("")
        self.table.fit_columns()

    def _show(self, words: str) -> None:
        self.table.fill([row for row in self._all if folded(words) in folded(" ".join(row))])
