"""The grader's verdict on the open disc, and the signs that they see."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QMenu, QWidget

from drusenstudio.glaucoma.readings import Reading, Verdict
from drusenstudio.gui import theme
from drusenstudio.gui.widgets.actions import action_button, add_action
from drusenstudio.render.glaucoma import SIGN_NAMES

_FIRST_KEY = 6


class ReadingBar(QWidget):
    """Buttons for the verdict and signs, which also go in `menu`.

    It calls `answer` with each change as a keyword.
    """

    def __init__(self, menu: QMenu, answer: Callable[..., None]) -> None:
        super().__init__()
        self._answer, self._reading = answer, Reading()
        self.verdicts = {
            one: add_action(
                menu, one.capitalize(), f"F{key}", partial(self._judge, one), checked=False
            )
            for key, one in enumerate(Verdict, _FIRST_KEY)
        }
        self.signs = {
            one: add_action(
                menu, name.capitalize(), f"Shift+F{key}", partial(self._see, one), checked=False
            )
            for key, (one, name) in enumerate(SIGN_NAMES.items(), _FIRST_KEY)
        }
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setVerticalSpacing(3)
        rows = {"Verdict": [*self.verdicts.values()], "Signs": [*self.signs.values()]}
        for row, (title, actions) in enumerate(rows.items()):
            layout.addWidget(theme.label(title, "note", wrap=False), row, 0)
            layout.addLayout(buttons := QHBoxLayout(), row, 1)
            for action in actions:
                buttons.addWidget(action_button(action))

    def _judge(self, verdict: Verdict) -> None:
        self._answer(verdict=None if verdict == self._reading.verdict else verdict)

    def _see(self, sign: str) -> None:
        self._answer(**{sign: sign not in self._reading.signs})

    def show_reading(self, reading: Reading, editable: bool) -> None:
        self._reading = reading
        for name, action in (*self.verdicts.items(), *self.signs.items()):
            action.setChecked(name in (reading.verdict, *reading.signs))
            action.setEnabled(editable)
