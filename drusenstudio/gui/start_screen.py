"""What the window shows while no study is open."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from drusenstudio.gui import theme
from drusenstudio.gui.actions import action_button


class StartScreen(QWidget):
    def __init__(self, actions: Sequence[QAction]) -> None:
        super().__init__()
        column = QWidget()
        column.setFixedWidth(560)
        inner = QVBoxLayout(column)
        inner.setSpacing(12)
        inner.addWidget(theme.label("DrusenStudio", "title"))
        inner.addWidget(
            theme.label(
                "A study is one folder that holds your photographs, marks and ensembles. "
                "Every stroke is saved as you finish it.",
                "note",
            )
        )
        buttons = QHBoxLayout()
        for action in actions:
            buttons.addWidget(action_button(action))
        inner.addLayout(buttons)
        QVBoxLayout(self).addWidget(column, alignment=Qt.AlignmentFlag.AlignCenter)
