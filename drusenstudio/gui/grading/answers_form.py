"""The form for the grader's observations: the built-in questions, and the study's own."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QMenu, QPushButton, QVBoxLayout, QWidget

from drusenstudio.grading.observations import Observations
from drusenstudio.grading.questions import BUILT_IN_BY_NAME, Question
from drusenstudio.gui import theme
from drusenstudio.gui.grading.answer_boxes import AnswerBox, ChoiceBox, answer_box
from drusenstudio.gui.grading.form_grid import FormGrid
from drusenstudio.gui.session import Session
from drusenstudio.gui.widgets.actions import add_action
from drusenstudio.render.wording import proposal_in_words

# Each takes Alt, so that typing which misses a box can change no answer.
_KEYS = {
    "gradable": "Alt+Q",
    "pigment": "Alt+I",
    "reticular": "Alt+U",
    "drusen_size": "Alt+Z",
    "drusen_type": "Alt+X",
    "late_amd": "Alt+J",
}
_LOCKED = "#c3c8cf"  # approved answers must still be easy to read
_PAIRS = (("gradable", "pigment"), ("drusen_size", "reticular"))


def _laid_out(boxes: dict[str, AnswerBox]) -> FormGrid:
    """Short answers share a row, so that the grid below stays in view on a small screen."""
    rest = {
        name: (box.question.label + ("*" if box.question.required else ""), box)
        for name, box in boxes.items()
    }
    (comment_label, comment), (_, query) = rest.pop("comment"), rest.pop("query")
    grid, last_row = FormGrid(), QHBoxLayout(remarks := QWidget())
    for left, right in _PAIRS:
        grid.add_pair(rest.pop(left), rest.pop(right))
    for label, box in rest.values():
        grid.add(label, box)
    last_row.setContentsMargins(0, 0, 0, 0)
    last_row.addWidget(comment, 1)
    last_row.addWidget(query)
    grid.add(comment_label, remarks)
    return grid


class AnswersForm(QWidget):
    """Approval locks it. "Change the answers" unlocks it, until the grader leaves the photograph."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._amending = session, False
        self._questions: list[Question] = []
        self._actions: list[QAction] = []
        self.boxes: dict[str, AnswerBox] = {}
        self._grid = FormGrid()
        self.proposal, self.confirm = theme.label(), QPushButton("Confirm")
        self.proposal.setStyleSheet(f"color: {theme.WARNING}")
        self.confirm.setToolTip("Enter these as your answers (Alt+C)")
        self.confirm.clicked.connect(self._confirm)
        self.amend = QPushButton("Change the answers")
        self.amend.setToolTip("Each change approves the same outlines again, with the new answer")
        self.amend.clicked.connect(self._unlock)
        self.setStyleSheet(f"QComboBox:disabled, QLineEdit:disabled {{ color: {_LOCKED}; }}")
        self._lay_out()
        session.measured.connect(self._show_proposal)
        session.photo_leaving.connect(self._finish_typing)
        session.photo_changed.connect(self._lock)
        session.sheet_changed.connect(self._show)
        session.study_changed.connect(self._follow_questions)
        self._follow_questions()

    def _lay_out(self) -> None:
        below, self._layout = QGridLayout(), QVBoxLayout(self)
        below.addWidget(self.proposal, 0, 0)
        below.addWidget(self.confirm, 0, 1)
        below.addWidget(self.amend, 1, 0, 1, 2)
        below.setColumnStretch(0, 1)
        for button in (self.confirm, self.amend):
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(4)
        self._layout.addWidget(self._grid)
        self._layout.addLayout(below)

    def _follow_questions(self) -> None:
        """Build the boxes anew if the study's questions have changed."""
        questions = self._session.study.grading.form.questions()
        if questions == self._questions:
            return
        self._finish_typing()
        self._questions = questions
        self.boxes = {question.name: answer_box(question) for question in questions}
        for name, box in self.boxes.items():
            box.answered.connect(partial(self._store, box))
            box.setToolTip(f"Next answer: {_KEYS[name]}" if name in _KEYS else "")
        old, self._grid = self._grid, _laid_out(self.boxes)
        self._layout.replaceWidget(old, self._grid)
        old.hide()
        old.deleteLater()
        self._show()

    def add_actions(self, menu: QMenu) -> None:
        """Add the keys that change an answer. They work while the form is on screen and unlocked."""
        self._actions = [
            add_action(
                menu, f"{BUILT_IN_BY_NAME[name].label}: next answer", key, partial(self._next, name)
            )
            for name, key in _KEYS.items()
        ]
        for text, key, run in (
            ("No pigment change, pseudodrusen or late AMD", "Alt+W", self._none_of_them),
            ("Confirm the proposed answers", "Alt+C", self._confirm),
            ("Flag a query, or clear it", "Alt+B", self._toggle_query),
            ("Write a comment", "Alt+M", lambda: self.boxes["comment"].setFocus()),
        ):
            self._actions.append(add_action(menu, text, key, run))
        self._unlocking = add_action(menu, "Change the approved answers", "Alt+A", self._unlock)

    def enable_actions(self) -> None:
        """Turn the keys on or off, to suit what is on screen."""
        for action in self._actions:
            action.setEnabled(self.isVisible() and self._is_open)
        self._unlocking.setEnabled(self.amend.isVisible())

    @property
    def _is_open(self) -> bool:
        sheet = self._session.sheet
        if sheet is None or self._session.study.read_only:
            return False
        return sheet.approval is None or self._amending

    def _unlock(self) -> None:
        self._amending = True
        self._session.sheet_changed.emit()

    def _lock(self) -> None:
        self._amending = False

    def _store(self, box: AnswerBox) -> None:
        self._session.observe(lambda: {box.question.name: box.value()})

    def _next(self, name: str) -> None:
        if isinstance(box := self.boxes[name], ChoiceBox):
            box.next_answer()

    def _toggle_query(self) -> None:
        self._session.observe(lambda: {"query": not self.boxes["query"].value()})

    def _none_of_them(self) -> None:
        self._session.observe(lambda: dict.fromkeys(("pigment", "reticular", "late_amd"), False))

    def _confirm(self) -> None:
        if sheet := self._session.sheet:
            self._session.observe(lambda: sheet.proposals)

    def _finish_typing(self) -> None:
        for box in self.boxes.values():
            box.finish_typing()

    def _show_proposal(self) -> None:
        proposed = self._session.sheet.proposals if self._session.sheet else {}
        self.proposal.setText(proposal_in_words(proposed))
        self.proposal.setVisible(bool(proposed))
        self.confirm.setVisible(bool(proposed) and not self._session.study.read_only)

    def _show(self) -> None:
        sheet = self._session.sheet
        if sheet and sheet.approval is None:
            self._lock()  # for the next approval
        observed = sheet.observed if sheet else Observations()
        for name, box in self.boxes.items():
            box.show_value(observed.get(name))
            box.setEnabled(self._is_open)
        self.amend.setVisible(
            bool(sheet and not self._is_open and not self._session.study.read_only)
        )
        self._show_proposal()
