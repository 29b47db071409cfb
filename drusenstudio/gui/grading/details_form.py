"""The form for a photograph's subject, eye, date and scale, and for the grader's observations."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QGridLayout, QMenu, QPushButton, QWidget

from drusenstudio.errors import InputError
from drusenstudio.grading.details import TEXTS
from drusenstudio.grading.observations import SIZES
from drusenstudio.gui import theme
from drusenstudio.gui.grading.questions import Questions
from drusenstudio.gui.session import Session
from drusenstudio.gui.widgets.actions import add_action
from drusenstudio.gui.widgets.fields import TextField, choice
from drusenstudio.render.wording import ANSWERS, LATE_ANSWERS, proposal_in_words
from drusenstudio.study import Photo
from drusenstudio.tables import parse_number

_TEXTS = {
    "subject": ("Subject", ""),
    "date": ("Date", "YYYY-MM-DD"),
    "um_per_px": ("µm/px", "automatic"),
    "field_angle_deg": ("Field angle", "degrees"),
}
# name: its label, its key, and the text for each value
_CHOICES: dict[str, tuple[str, str, dict[object, str]]] = {
    "eye": ("Eye", "Y", {"": "automatic", "right": "right", "left": "left"}),
    "gradable": ("Gradable", "Q", {None: "automatic", False: "no", True: "yes"}),
    "pigment": (
        "Pigment",
        "I",
        {None: ANSWERS[None], False: "no", True: "yes", "questionable": "questionable"},
    ),
    "reticular": (
        "Reticular",
        "T",
        {None: ANSWERS[None], False: "no", True: "yes", "questionable": "questionable"},
    ),
    "drusen_size": ("Size class", "Z", {None: "measured", **{size: size for size in SIZES}}),
    "late_amd": ("Late AMD", "J", LATE_ANSWERS),
}


class DetailsForm(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.texts = {name: TextField(hint) for name, (_, hint) in _TEXTS.items()}
        self.choices = {name: choice(texts.values()) for name, (_, _, texts) in _CHOICES.items()}
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(4)
        labels = [text for text, _ in _TEXTS.values()] + [text for text, _, _ in _CHOICES.values()]
        widgets: list[QWidget] = [*self.texts.values(), *self.choices.values()]
        *paired, late = widgets
        for place, widget in enumerate(paired):
            row, column = divmod(place, 2)
            grid.addWidget(theme.label(labels[place], "note", wrap=False), row, 2 * column)
            grid.addWidget(widget, row, 2 * column + 1)
        grid.addWidget(theme.label(labels[-1], "note", wrap=False), row + 1, 0)
        grid.addWidget(late, row + 1, 1, 1, 3)  # its answers are too long to share a row
        self.proposal, self.confirm = theme.label(), QPushButton("Confirm")
        self.proposal.setStyleSheet(f"color: {theme.WARNING}")
        self.confirm.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.confirm.setToolTip("Enter these as your answers (Shift+W)")
        self.confirm.clicked.connect(self._confirm)
        grid.addWidget(self.proposal, row + 2, 0, 1, 3)
        grid.addWidget(self.confirm, row + 2, 3)
        self.questions = Questions(session)
        grid.addWidget(self.questions, row + 3, 0, 1, 4)
        session.measured.connect(self._show_proposal)
        for name, field in self.texts.items():
            field.editingFinished.connect(partial(self._typed, name))
        for name, box in self.choices.items():
            box.activated.connect(partial(self._chosen, name))
        session.photo_leaving.connect(self._finish_typing)
        session.sheet_changed.connect(self._show)
        self._show()

    def add_actions(self, menu: QMenu) -> tuple[list[QAction], list[QAction]]:
        """Those that begin typing, and those that change an answer with one key."""
        typing = [
            add_action(menu, "Edit the subject", "F2", self.texts["subject"].setFocus),
            add_action(menu, "Edit the date", "F3", self.texts["date"].setFocus),
            add_action(menu, "Enter the scale", "F4", self.texts["um_per_px"].setFocus),
        ]
        answering = [
            add_action(menu, f"{text}: next answer", key, partial(self._cycle, name))
            for name, (text, key, _) in _CHOICES.items()
        ]
        none = add_action(menu, "No pigment change, late AMD or reticular", "W", self._none_of_them)
        confirm = add_action(menu, "Confirm the proposed answers", "Shift+W", self._confirm)
        return typing, [*answering, none, confirm]

    def _confirm(self) -> None:
        if sheet := self._session.sheet:
            proposed = sheet.proposals
            self._session.change(lambda photo: self._session.study.observe(photo, **proposed))

    def _show_proposal(self) -> None:
        proposed = self._session.sheet.proposals if self._session.sheet else {}
        self.proposal.setText(proposal_in_words(proposed))
        for widget in (self.proposal, self.confirm):
            widget.setVisible(bool(proposed))

    def _none_of_them(self) -> None:
        session = self._session
        session.change(
            partial(session.study.observe, pigment=False, late_amd=False, reticular=False)
        )

    def _cycle(self, name: str) -> None:
        box: QComboBox = self.choices[name]
        self._chosen(name, (box.currentIndex() + 1) % box.count())

    def _chosen(self, name: str, index: int) -> None:
        study = self._session.study
        store = study.describe if name == "eye" else study.observe
        self._session.change(lambda photo: store(photo, **{name: list(_CHOICES[name][2])[index]}))

    def _finish_typing(self) -> None:
        for name in self.texts:
            self._typed(name)

    def _typed(self, name: str) -> None:
        field = self.texts[name]
        if field.isModified():
            field.setModified(False)
            self._session.change(partial(self._describe, name, field.text().strip()))

    def _describe(self, name: str, text: str, photo: Photo) -> None:
        try:
            value = text if name in TEXTS else parse_number(text) if text else None
        except InputError as error:
            raise InputError(f"{photo.name}: {_TEXTS[name][0]} is {error}") from None
        self._session.study.describe(photo, **{name: value})

    def _show(self) -> None:
        sheet = self._session.sheet
        self.setEnabled(sheet is not None and not self._session.study.read_only)
        values = vars(sheet.details) | vars(sheet.observed) if sheet else {}
        for name, field in self.texts.items():
            if not field.isModified():
                field.setText(str(values.get(name) or ""))
        for name, box in self.choices.items():
            box.setCurrentIndex(list(_CHOICES[name][2]).index(values[name]) if sheet else 0)
        found = sheet.geometry.eye if sheet and not sheet.details.eye else ""
        self.choices["eye"].setItemText(0, f"({found})" if found else "automatic")
        self.questions.refresh()
        self._show_proposal()
