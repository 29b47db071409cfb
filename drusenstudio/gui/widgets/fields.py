"""Small inputs that keep out of the way of the grading keys."""

from collections.abc import Iterable, Mapping
from typing import Any

from PySide6.QtCore import QEvent, QSignalBlocker, Qt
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


class ValueChoice(_Choice):
    """A drop-down box of named values. Its first entry, such as "Every stage", stands for None."""

    def __init__(self, nothing: str) -> None:
        super().__init__()
        self._values: list[Any] = [None]
        self.addItem(nothing)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)

    @property
    def value(self) -> Any:
        return self._values[self.currentIndex()]

    def offer(self, names: Mapping[Any, str]) -> None:
        """Quietly replace the values. The chosen one stays chosen if it is still among them."""
        chosen, nothing = self.value, self.itemText(0)
        with QSignalBlocker(self):
            if list(names) != self._values[1:]:
                self._values = [None, *names]
                self.clear()
                self.addItems([nothing, *names.values()])
                self.choose(chosen)
            for place, name in enumerate(names.values(), 1):
                self.setItemText(place, name)

    def choose(self, value: object) -> None:
        """Choose a value, or the first entry if it is not offered."""
        self.setCurrentIndex(self._values.index(value) if value in self._values else 0)

    def toggle(self, value: object) -> None:
        """Choose a value, or go back to the first entry if it is chosen already."""
        self.choose(None if value == self.value else value)
