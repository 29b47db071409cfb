"""What the window shows while no study is open."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from drusenstudio.gui import theme
from drusenstudio.gui.settings import recent_studies
from drusenstudio.gui.widgets.actions import action_button
from drusenstudio.gui.widgets.tables import Table


class StartScreen(QWidget):
    """Buttons for `actions`, over the recent studies. `chosen` gives the folder of one."""

    chosen = Signal(Path)

    def __init__(self, actions: Sequence[QAction]) -> None:
        super().__init__()
        column = QWidget()
        column.setFixedWidth(620)
        inner = QVBoxLayout(column)
        inner.setSpacing(12)
        inner.addWidget(theme.label("DrusenStudio", "title"))
        inner.addWidget(
            theme.label(
                "A study is one folder that holds your photographs and their gradings. "
                "Your work is saved as you go.",
                "note",
            )
        )
        buttons = QHBoxLayout()
        for action in actions:
            buttons.addWidget(action_button(action))
        inner.addLayout(buttons)
        self._heading = theme.label("Recent studies", "heading")
        self.recent = Table("Study", "Folder")
        self.recent.horizontalHeader().hide()
        self.recent.cellClicked.connect(lambda row, _: self.chosen.emit(self._folders[row]))
        self._folders: list[Path] = []
        inner.addWidget(self._heading)
        inner.addWidget(self.recent)
        QVBoxLayout(self).addWidget(column, alignment=Qt.AlignmentFlag.AlignCenter)

    def showEvent(self, event: QEvent) -> None:
        self._folders = recent_studies()
        self.recent.fill([(folder.name, str(folder.parent)) for folder in self._folders])
        for widget in (self._heading, self.recent):
            widget.setVisible(bool(self._folders))
