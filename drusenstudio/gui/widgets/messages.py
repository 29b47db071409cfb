"""Tells the grader what went wrong, and asks before anything is destroyed."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QFrame,
    QHBoxLayout,
    QInputDialog,
    QMessageBox,
    QPlainTextEdit,
    QPushButton,
    QWidget,
)

BANNER_COLOUR = "#5c3a12"
_MOST_LINES = 5


class Banner(QFrame):
    """Shows warnings until it is dismissed, so that a failed save cannot pass unseen."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.setStyleSheet(
            f"#banner, QPlainTextEdit {{ background: {BANNER_COLOUR}; border: none; }}"
        )
        self._text = QPlainTextEdit(readOnly=True)
        dismiss = QPushButton("Dismiss")
        dismiss.clicked.connect(self.dismiss)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(10, 4, 10, 4)
        layout.addWidget(self._text, 1)
        layout.addWidget(dismiss)
        self.hide()

    def text(self) -> str:
        return self._text.toPlainText()

    def say(self, message: str) -> None:
        """Add a message, unless it is already shown."""
        if message not in self.text():
            self._text.appendPlainText(message)
        lines = min(self._text.blockCount() + 1, _MOST_LINES)
        self._text.setFixedHeight(lines * self.fontMetrics().lineSpacing() + 10)
        self.show()

    def dismiss(self) -> None:
        self._text.clear()
        self.hide()


def open_dialog(dialog: QDialog, accepted: Callable[[], object]) -> None:
    """Show a dialog without waiting for it, and free it once it is answered."""
    dialog.accepted.connect(accepted)
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()


def ask_text(parent: QWidget, title: str, question: str, suggested: str = "") -> str:
    """Ask for a line of text until one is given. It is "" if the user cancels."""
    while True:
        text, answered = QInputDialog.getText(parent, title, question, text=suggested)
        if text.strip() or not answered:
            return text.strip() if answered else ""


def confirm(parent: QWidget, question: str, verb: str) -> bool:
    """Ask a question whose answers are `verb` and Cancel. True if `verb` was chosen."""
    box = QMessageBox(QMessageBox.Icon.Warning, "DrusenStudio", question, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    yes = box.addButton(verb, QMessageBox.ButtonRole.DestructiveRole)
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    box.exec()
    return box.clickedButton() is yes
