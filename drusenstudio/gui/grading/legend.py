"""Under the canvas: what the colours mean, and which model answers and why."""

from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QVBoxLayout, QWidget

from drusenstudio.gui import theme
from drusenstudio.gui.grading.canvas import Canvas
from drusenstudio.gui.grading.tools_menu import BACKGROUND_ON_DARK
from drusenstudio.labels import DRUSEN, Mark
from drusenstudio.render.overlay import APPROVED, LOCKED, MARK_COLOURS, PREDICTION, Colour
from drusenstudio.render.sizes import SIZE_COLOURS
from drusenstudio.render.wording import capitalised, model_in_words

_MOST_KEYS = 8
_FROZEN = "The model is frozen, so your marks are obeyed but teach nothing yet."


class Legend(QWidget):
    """Two lines of fixed height, so that the photograph never moves under the pen."""

    def __init__(self, canvas: Canvas) -> None:
        super().__init__()
        self._canvas, self._session = canvas, canvas.session
        self.caption, self.reason = theme.label(wrap=False), theme.label(role="note", wrap=False)
        for label in (self.caption, self.reason):
            label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._keys = [theme.label(wrap=False) for _ in range(_MOST_KEYS)]
        self._shown: list[tuple[str, Colour]] | None = None
        row, layout = QHBoxLayout(), QVBoxLayout(self)
        row.setSpacing(12)
        row.addWidget(self.caption, 1)
        for key in self._keys:
            row.addWidget(key)
        layout.setSpacing(1)
        layout.setContentsMargins(10, 3, 10, 3)
        layout.addLayout(row)
        layout.addWidget(self.reason)
        canvas.drawn.connect(self._show_keys)
        self._session.sheet_changed.connect(self._show_model)

    def _show_keys(self) -> None:
        if (keys := self._meanings()) != self._shown:
            self._shown = keys
            for label in self._keys:
                label.hide()
            for label, (text, colour) in zip(self._keys, keys, strict=False):
                label.setText(text)
                label.setStyleSheet(f"color: rgb{colour}")
                label.show()

    def _meanings(self) -> list[tuple[str, Colour]]:
        """Only drusen change colour when they are approved, and only they have sizes."""
        canvas, sheet, lesion = self._canvas, self._session.sheet, self._session.lesion
        keys = []
        if lesion == DRUSEN and canvas.by_size and sheet and sheet.chosen.drusen:
            keys = [(f"○ {capitalised(size)}", colour) for size, colour in SIZE_COLOURS.items()]
        elif lesion == DRUSEN:
            keys = [("○ Predicted", PREDICTION), ("○ Approved", APPROVED)]
        keys += [
            (f"■ {capitalised(lesion)}", canvas.brush_colour),
            ("■ Background", BACKGROUND_ON_DARK),
            ("■ Cannot grade", MARK_COLOURS[Mark.CANNOT_GRADE]),
        ]
        if sheet and sheet.chosen.here_only is not None:
            keys.append(("▨ This photograph only", canvas.brush_colour))
        if sheet and sheet.chosen.locked is not None:
            keys.append(("⬚ Locked", LOCKED))
        return keys

    def _show_model(self) -> None:
        session, sheet, reason = self._session, self._session.sheet, ""
        if session.photo is None:
            text = ""
        elif sheet and sheet.approval and sheet.chosen.approved:
            text = f"Approved by {sheet.approval.grader}. Reopen it to paint."
        elif sheet and not sheet.grades(sheet.chosen):
            text = "Approval will leave this lesion not graded."
        elif sheet and sheet.prediction and sheet.prediction.model.hidden:
            text = "The model is hidden, so approval freezes your marks alone."
        elif sheet and sheet.prediction:
            text, reason = model_in_words(sheet.prediction.model)
            if session.study.learning.frozen:
                reason = _FROZEN
        else:
            text = "Reading the photograph…"
        self.caption.setText(text)
        self.reason.setText(reason)
        self.reason.setToolTip(theme.plain_tip(reason))
