"""The Help menu: the manual, the shortcuts and About."""

import platform

from PySide6.QtCore import qVersion
from PySide6.QtWidgets import QMainWindow, QMenu, QMessageBox

from drusenstudio import __version__
from drusenstudio.gui.manual import Manual
from drusenstudio.gui.shortcuts import ShortcutSheet
from drusenstudio.gui.widgets.actions import add_action

_ABOUT = f"""DrusenStudio {__version__}

Grades drusen and other lesions on fundus photographs, and learns from your corrections.

It is for research use, not for diagnosis. Photographs and gradings stay in the study's \
folder on this computer. The manual gives the methods, their sources and the measured accuracy.

Python {platform.python_version()}, Qt {qVersion()}, {platform.system()} {platform.machine()}"""


class HelpMenu(QMenu):
    def __init__(self, window: QMainWindow) -> None:
        super().__init__("&Help", window)
        self._window = window
        self._manual: Manual | None = None
        self.manual = add_action(self, "Manual", "Shift+F1", self._show_manual, "book-open-variant")
        add_action(self, "Shortcuts", "F1", lambda: ShortcutSheet(window).show())
        add_action(self, "About DrusenStudio", "Ctrl+F1", self._show_about)

    def _show_manual(self) -> None:
        self._manual = self._manual or Manual(self._window)
        self._manual.show()
        self._manual.raise_()

    def _show_about(self) -> None:
        box = QMessageBox(
            QMessageBox.Icon.NoIcon, "About DrusenStudio", _ABOUT, parent=self._window
        )
        box.setIconPixmap(self._window.windowIcon().pixmap(64))
        box.finished.connect(box.deleteLater)
        box.open()
