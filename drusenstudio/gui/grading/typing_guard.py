"""Stops the Return that ends stray typing from approving a photograph."""

import time

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

_PAUSE_S = 2.0
_A_WORD = 3  # characters in a row, which count as typing however long the pause after them
_COMMAND = (
    Qt.KeyboardModifier.ControlModifier
    | Qt.KeyboardModifier.AltModifier
    | Qt.KeyboardModifier.MetaModifier
)
_PART_OF_TYPING = (Qt.Key.Key_Space, Qt.Key.Key_Backspace, Qt.Key.Key_Shift, Qt.Key.Key_CapsLock)


class TypingGuard(QObject):
    """Watches the keys that no box has taken, while `tab` is on screen.

    Return straight after letters or digits is swallowed once, and `held_back` is signalled.
    """

    held_back = Signal()

    def __init__(self, tab: QWidget) -> None:
        super().__init__(tab)
        self._tab, self._characters, self._last_s = tab, 0, 0.0

    def watch(self) -> None:
        """Start watching the tab's window, which hears of every key that its widgets pass over."""
        self._tab.window().installEventFilter(self)

    def reset(self) -> None:
        """The grader has done something that is not typing."""
        self._characters = 0

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.ShortcutOverride or not self._tab.isVisible():
            return False
        assert isinstance(event, QKeyEvent)
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self._was_typing():
            self.reset()
            self.held_back.emit()
            event.accept()  # so it is an ordinary key, and no shortcut
            return True
        if event.key() in _PART_OF_TYPING or event.isAutoRepeat():
            return False
        if event.key() < Qt.Key.Key_Escape and not event.modifiers() & _COMMAND:  # it prints
            self._characters, self._last_s = self._characters + 1, time.monotonic()
        else:
            self.reset()
        return False

    def _was_typing(self) -> bool:
        recent = time.monotonic() - self._last_s < _PAUSE_S
        return self._characters >= (1 if recent else _A_WORD)
