"""The form for what all graders share: a photograph's subject, visit, date, eye and scale."""

from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QVBoxLayout, QWidget

from drusenstudio.errors import InputError
from drusenstudio.grading.details import TEXTS
from drusenstudio.gui.grading.form_grid import FormGrid
from drusenstudio.gui.grading.tag_choice import TagChoice
from drusenstudio.gui.session import Session
from drusenstudio.gui.widgets.actions import add_action
from drusenstudio.gui.widgets.fields import TextField, choice
from drusenstudio.study import Photo
from drusenstudio.tables import parse_number

# name: its label, and the hint in its empty box
_TEXTS = {
    "subject": ("Subject", ""),
    "visit": ("Visit", ""),
    "date": ("Date", "YYYY-MM-DD"),
    "um_per_px": ("µm/px", "automatic"),
    "field_angle_deg": ("Field angle", "degrees"),
}
_IDENTITY = ("subject", "visit", "date")
_EYES = ("", "right", "left")


class DetailsForm(QWidget):
    """The subject, visit and date are left out while identity is masked."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.texts = {name: TextField(hint) for name, (_, hint) in _TEXTS.items()}
        self.eye, self.tag_choice = choice(eye or "automatic" for eye in _EYES), TagChoice(session)
        labelled = {name: (label, self.texts[name]) for name, (label, _) in _TEXTS.items()}
        self._grid = FormGrid()
        self._grid.add_pair(labelled["subject"], labelled["visit"])
        self._grid.add_pair(("Eye", self.eye), labelled["date"])
        self._grid.add_pair(labelled["um_per_px"], labelled["field_angle_deg"])
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._grid)
        layout.addWidget(self.tag_choice)
        for name, field in self.texts.items():
            field.editingFinished.connect(partial(self._typed, name))
        self.eye.activated.connect(self._choose_eye)
        session.photo_leaving.connect(self._finish_typing)
        session.sheet_changed.connect(self._show)
        self._show()

    def add_actions(self, menu: QMenu) -> tuple[list[QAction], list[QAction]]:
        """Add the form's keys. Returns those that begin typing, and those that change a detail."""
        typing = [
            add_action(menu, text, key, self.texts[name].setFocus)
            for text, key, name in (
                ("Edit the subject", "F2", "subject"),
                ("Edit the visit", "Shift+F2", "visit"),
                ("Edit the date", "F3", "date"),
                ("Enter the scale", "F4", "um_per_px"),
            )
        ]
        changing = [
            add_action(menu, "Eye: next answer", "Alt+Y", self._next_eye),
            add_action(menu, "Automatic landmarks", "Alt+K", self._automatic_landmarks),
        ]
        return typing, changing

    def _automatic_landmarks(self) -> None:
        self._session.change(partial(self._session.study.describe, fovea=None, disc=None))

    def _next_eye(self) -> None:
        self._choose_eye((self.eye.currentIndex() + 1) % len(_EYES))

    def _choose_eye(self, index: int) -> None:
        self._session.change(partial(self._session.study.describe, eye=_EYES[index]))

    def _finish_typing(self) -> None:
        for name in self.texts:
            self._typed(name)

    def _typed(self, name: str) -> None:
        field = self.texts[name]
        if field.isModified():
            field.setModified(False)
            self._session.change(partial(self._describe, name, field.text().strip()))

    def _describe(self, name: str, text: str, photo: Photo) -> None:
        study = self._session.study
        value: str | float | None = text
        if name not in TEXTS:
            try:
                value = parse_number(text) if text else None
            except InputError as error:
                raise InputError(f"{study.title(photo)}: {_TEXTS[name][0]} is {error}") from None
        study.describe(photo, **{name: value})

    def _show(self) -> None:
        sheet, study = self._session.sheet, self._session.study
        self.setEnabled(sheet is not None and not study.read_only)
        masked = study.masking.identity
        for name, field in self.texts.items():
            hidden = masked and name in _IDENTITY
            self._grid.show_box(field, not hidden)
            if not field.isModified():
                value = getattr(sheet.details, name) if sheet and not hidden else None
                field.setText(str(value or ""))
        self.eye.setCurrentIndex(_EYES.index(sheet.details.eye) if sheet else 0)
        found = sheet.geometry.eye if sheet and not sheet.details.eye else ""
        self.eye.setItemText(0, f"({found})" if found else "automatic")
        self.tag_choice.refresh()
