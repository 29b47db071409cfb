"""Tells the grader what went wrong, and asks before anything is destroyed."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCursor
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
_MOST_LINES, _BESIDE_TEXT_PX = 4, 160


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
            first_block = self._text.blockCount() if self.text() else 0
            self._text.appendPlainText(message)
            self._fit()
            start = QTextCursor(self._text.document().findBlockByNumber(first_block))
            self._text.setTextCursor(start)  # a long message is read from its beginning

    def _fit(self) -> None:
        """Show the banner, as tall as its wrapped text needs, up to a few lines."""
        metrics, width = self.fontMetrics(), self.window().width() - _BESIDE_TEXT_PX
        wrapped = metrics.boundingRect(0, 0, width, 0, Qt.TextFlag.TextWordWrap, self.text())
        height = min(wrapped.height(), _MOST_LINES * metrics.lineSpacing())
        self._text.setFixedHeight(height + metrics.lineSpacing())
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
