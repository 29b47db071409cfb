"""Small inputs that keep out of the way of the grading keys."""

from collections.abc import Iterable

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QComboBox, QLineEdit


class TextField(QLineEdit):
    """A line of text in which Return ends the typing, and so does not approve.

    Escape drops what was typed.
    """

    def __init__(self, hint: str = "") -> None:
        super().__init__(placeholderText=hint)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setAcceptDrops(False)
        self._before = ""
        self.returnPressed.connect(self.clearFocus)

    def event(self, event: QEvent) -> bool:
        if (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.ShortcutOverride
            and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        ):
            event.accept()
            return True
        return super().event(event)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._before = self.text()
        super().focusInEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.setText(self._before)
            self.clearFocus()
        else:
            super().keyPressEvent(event)


class _Choice(QComboBox):
    def wheelEvent(self, event: QEvent) -> None:
        event.ignore()  # scrolling past must not change an answer


def choice(texts: Iterable[str]) -> QComboBox:
    """A drop-down box that takes neither the keyboard nor the wheel."""
    box = _Choice()
    box.addItems(list(texts))
    box.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return box
