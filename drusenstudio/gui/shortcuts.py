"""The sheet of every shortcut, read from the menus so that it cannot fall behind them."""

import math

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QHBoxLayout, QMainWindow, QMenu

from drusenstudio.gui.widgets.tables import Table

_POINTER = [
    ("Canvas", "Hide the overlays", "hold Space"),
    ("", "Pan", "right button"),
    ("", "Zoom", "wheel"),
    ("", "Erase", "pen's end"),
]


def show_shortcuts(window: QMainWindow) -> None:
    """Open a sheet of the window's menu entries with their keys, in three columns."""
    rows = list(_POINTER)
    for title in window.menuBar().actions():
        menu = title.menu()
        assert isinstance(menu, QMenu)
        shown = (one for one in menu.actions() if one.isVisible() and not one.isSeparator())
        for place, action in enumerate(shown):
            keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            rows.append(("" if place else title.iconText(), action.iconText(), keys))
    sheet = QDialog(window)
    sheet.setWindowTitle("Shortcuts")
    sheet.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    layout, length = QHBoxLayout(sheet), math.ceil(len(rows) / 3)
    for start in range(0, len(rows), length):
        table = Table("", "Action", "Keys")
        table.verticalHeader().setDefaultSectionSize(table.fontMetrics().height() + 4)
        table.fill(rows[start : start + length])
        layout.addWidget(table)
    sheet.resize(1320, 690)
    sheet.show()
