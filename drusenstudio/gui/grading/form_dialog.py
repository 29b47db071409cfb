"""The dialog that adds a study's own fields to the form, and says which answers are required."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from drusenstudio.errors import DrusenStudioError
from drusenstudio.grading.questions import Kind, Question
from drusenstudio.gui import theme
from drusenstudio.gui.session import Session
from drusenstudio.render.wording import sentence

_NOTE = (
    "Tick the questions that must be answered before approval. Changes are for every grader, and are "
    "stored at once. A field that you take off the form keeps its answers."
)


class FormDialog(QDialog):
    """Lists every question. Choosing one of the study's own puts it in the boxes below, to edit."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("The study's form")
        self._session, self._form = session, session.study.grading.form
        self._questions: list[Question] = []
        self.listed = QTreeWidget()
        self.listed.setRootIsDecorated(False)
        self.listed.setHeaderLabels(["Question (ticked if required)", "Answers"])
        self.listed.setColumnWidth(0, 230)
        self.listed.setStyleSheet(f"::indicator:unchecked {{ border: 1px solid {theme.MUTED}; }}")
        self.name, self.kind = QLineEdit(placeholderText="such as Media opacity"), QComboBox()
        self.kind.addItems([kind.value for kind in Kind])
        self.answers = QLineEdit(placeholderText="none; mild; dense")
        self.add, self.retire = QPushButton("Add or change"), QPushButton("Take off the form")
        self.problem = theme.label()
        self.problem.setStyleSheet(f"color: {theme.WARNING}")
        self._lay_out()
        self.listed.itemChanged.connect(self._require)
        self.listed.currentItemChanged.connect(self._show_chosen)
        self.kind.currentTextChanged.connect(lambda kind: self.answers.setEnabled(kind == "choice"))
        self.add.clicked.connect(self._add)
        self.retire.clicked.connect(self._retire)
        self._list()

    def _lay_out(self) -> None:
        editor, row, layout = QFormLayout(), QHBoxLayout(), QVBoxLayout(self)
        editor.addRow("Name", self.name)
        editor.addRow("Kind", self.kind)
        editor.addRow("Answers, parted by ;", self.answers)
        close = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        close.rejected.connect(self.reject)
        for widget in (self.add, self.retire, close):
            row.addWidget(widget)
        layout.addWidget(theme.label(_NOTE, "note"))
        layout.addWidget(self.listed, 1)
        layout.addWidget(theme.label("A field of your own", "heading"))
        layout.addLayout(editor)
        layout.addWidget(self.problem)
        layout.addLayout(row)
        self.add.setDefault(True)
        self.resize(680, 520)

    def _list(self) -> None:
        self.listed.clear()
        self._questions = [one for one in self._form.questions() if one.name != "query"]
        for question in self._questions:
            answers = "; ".join(map(question.in_words, question.answers)) or question.kind.value
            item = QTreeWidgetItem([question.label, answers])
            item.setCheckState(
                0, Qt.CheckState.Checked if question.required else Qt.CheckState.Unchecked
            )
            item.setToolTip(1, theme.plain_tip(answers))
            self.listed.addTopLevelItem(item)
        self._show_chosen()

    def _own_chosen(self) -> Question | None:
        row = self.listed.currentIndex().row()
        return self._questions[row] if row >= 0 and self._questions[row].own else None

    def _show_chosen(self) -> None:
        question = self._own_chosen()
        self.retire.setEnabled(question is not None)
        if question:
            self.name.setText(question.label)
            self.kind.setCurrentText(question.kind.value)
            self.answers.setText("; ".join(map(str, question.answers)))

    def _require(self, item: QTreeWidgetItem) -> None:
        name = self._questions[self.listed.indexOfTopLevelItem(item)].name
        self._change(lambda: self._form.require(name, item.checkState(0) == Qt.CheckState.Checked))

    def _add(self) -> None:
        kind = self.kind.currentText()
        typed = self.answers.text().split(";") if kind == Kind.CHOICE else []
        answers = [one for one in typed if one.strip()]
        if self._change(lambda: self._form.add(self.name.text(), kind, answers)):
            self._list()
            self.name.clear()
            self.answers.clear()

    def _retire(self) -> None:
        question = self._own_chosen()
        if question and self._change(lambda: self._form.retire(question.name)):
            self._list()

    def _change(self, change: Callable[[], object]) -> bool:
        """Make a change and show it on the form. False, with the reason shown, if it is refused."""
        try:
            change()
        except DrusenStudioError as error:
            self.problem.setText(sentence(str(error).rstrip(".")))
            return False
        self.problem.clear()
        self._session.study_changed.emit()
        return True
