"""Small inputs that keep out of the way of the grading keys."""

from collections.abc import Iterable

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QComboBox, QLineEdit


class TextField(QLineEdit):
    """Return ends the typing here. Elsewhere it would approve the photograph."""

    def __init__(self, hint: str = "") -> None:
        super().__init__(placeholderText=hint)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setAcceptDrops(False)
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


class _Choice(QComboBox):
    def wheelEvent(self, event: QEvent) -> None:
        event.ignore()  # scrolling past must not change an answer


def choice(texts: Iterable[str]) -> QComboBox:
    box = _Choice()
    box.addItems(list(texts))
    box.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return box
