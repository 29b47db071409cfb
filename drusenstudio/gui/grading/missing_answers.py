"""Asks for the required answers that are missing, before a photograph is approved."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QVBoxLayout, QWidget

from drusenstudio.errors import InputError
from drusenstudio.grading.questions import Question, Value
from drusenstudio.gui import theme
from drusenstudio.gui.grading.answer_boxes import TypedBox, answer_box
from drusenstudio.gui.grading.form_grid import FormGrid


class MissingAnswers(QDialog):
    """Once it is accepted, `answers` holds what to store before approving.

    A grader who cannot answer need not invent something: they can approve with a query instead.
    """

    def __init__(self, missing: list[Question], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Answers are missing")
        self.answers: dict[str, Value] = {}
        self.boxes = {question.name: answer_box(question) for question in missing}
        grid, self._problem = FormGrid(), theme.label()
        self._problem.setStyleSheet(f"color: {theme.WARNING}")
        for box in self.boxes.values():
            grid.add(box.question.label, box)
            box.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            box.answered.connect(self._read)
            if isinstance(box, TypedBox):
                box.field.textEdited.connect(self._read)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.approve = buttons.addButton("Approve", QDialogButtonBox.ButtonRole.AcceptRole)
        self.query = buttons.addButton(
            "Approve with a query", QDialogButtonBox.ButtonRole.ActionRole
        )
        self.query.setToolTip("Leave the rest unanswered, and flag the photograph for checking")
        self.query.setAutoDefault(False)
        self.query.clicked.connect(self._accept_with_query)
        self.approve.setDefault(True)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        layout.addWidget(theme.label("This study requires these answers before you approve."))
        for widget in (grid, self._problem, buttons):
            layout.addWidget(widget)
        self._read()
        next(iter(self.boxes.values())).setFocus()

    def _read(self) -> None:
        self.answers, problems = {}, []
        for name, box in self.boxes.items():
            try:
                if (value := box.value()) is not None:
                    self.answers[name] = value
            except InputError as error:
                problems.append(f"{error}.")
        self._problem.setText(" ".join(problems))
        self.approve.setEnabled(len(self.answers) == len(self.boxes))
        self.query.setEnabled(not problems)

    def _accept_with_query(self) -> None:
        self.answers["query"] = True
        self.accept()
