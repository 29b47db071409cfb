"""One input for each kind of question, shared by the form and by the dialog for missing answers."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QHBoxLayout, QSizePolicy, QWidget

from drusenstudio.errors import InputError
from drusenstudio.grading.questions import Kind, Question, Value
from drusenstudio.gui.widgets.fields import TextField, choice
from drusenstudio.tables import parse_number


class AnswerBox(QWidget):
    """The input for one question. `answered` is signalled only when the user changes it."""

    answered = Signal()

    def __init__(self, question: Question, field: QWidget) -> None:
        super().__init__()
        self.question = question
        self.setFocusProxy(field)
        field.setAccessibleName(question.label)
        field.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(field)

    def value(self) -> Value:
        """The answer in the box. Raises InputError for typing that is no answer."""
        raise NotImplementedError

    def show_value(self, value: Value) -> None:
        """Show a stored answer."""
        raise NotImplementedError

    def finish_typing(self) -> None:
        """Signal `answered` for anything that was typed and not yet entered."""


class ChoiceBox(AnswerBox):
    """A list of a question's answers, with no answer first."""

    def __init__(self, question: Question) -> None:
        self.field: QComboBox = choice([])
        super().__init__(question, self.field)
        self._values: list[Value] = []
        self.field.activated.connect(self.answered)
        self.show_value(None)

    def value(self) -> Value:
        return self._values[self.field.currentIndex()]

    def show_value(self, value: Value) -> None:
        """An answer that has since been taken off the list is still shown."""
        values = list(dict.fromkeys([None, *self.question.answers, value]))
        if values != self._values:
            self._values = values
            self.field.clear()
            self.field.addItems([self.question.in_words(one) for one in values])
            self.field.view().setMinimumWidth(self.field.view().sizeHintForColumn(0) + 24)
        self.field.setCurrentIndex(values.index(value))

    def next_answer(self) -> None:
        """Choose the next answer in the list, going round."""
        self.field.setCurrentIndex((self.field.currentIndex() + 1) % self.field.count())
        self.answered.emit()


class FlagBox(AnswerBox):
    """The tick box for the query flag."""

    def __init__(self, question: Question) -> None:
        self.field = QCheckBox("Query")
        super().__init__(question, self.field)
        self.field.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.field.setToolTip("Flag this photograph for someone to check (Alt+B)")
        self.field.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.field.clicked.connect(self.answered)

    def value(self) -> Value:
        return self.field.isChecked()

    def show_value(self, value: Value) -> None:
        self.field.setChecked(bool(value))


class TypedBox(AnswerBox):
    """A number or a line of text."""

    def __init__(self, question: Question) -> None:
        self.field = TextField("a number" if question.kind == Kind.NUMBER else "")
        super().__init__(question, self.field)
        self.field.editingFinished.connect(self.finish_typing)

    def value(self) -> Value:
        text = self.field.text().strip()
        if text and self.question.kind == Kind.NUMBER:
            try:
                return parse_number(text)
            except InputError as error:
                raise InputError(f"{self.question.label} is {error}") from None
        return self.question.checked(text)

    def show_value(self, value: Value) -> None:
        if not self.field.isModified():
            self.field.setText("" if value is None else self.question.in_words(value))
            self.field.setCursorPosition(0)

    def finish_typing(self) -> None:
        if self.field.isModified():
            self.field.setModified(False)
            self.answered.emit()


def answer_box(question: Question) -> AnswerBox:
    """Make the kind of box that suits a question."""
    if question.name == "query":
        return FlagBox(question)
    return ChoiceBox(question) if question.kind == Kind.CHOICE else TypedBox(question)
