"""The dialog that asks who is settling, and for each answer on which two graders differ."""

from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QLineEdit,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from drusenstudio.grading.questions import Value
from drusenstudio.grading.settlement import Clash
from drusenstudio.gui import theme
from drusenstudio.names import folded

_CHOOSE = "Choose…"
_MOST_ROWS_IN_VIEW = 10


class SettleDialog(QDialog):
    """No answer is chosen beforehand, and Settle waits until all of them are.

    `settler` is the present grader. If they are one of the two, a third grader's name is asked for.
    """

    def __init__(
        self,
        title: str,
        graders: tuple[str, str],
        clashes: list[Clash],
        settler: str,
        parent: QWidget,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Settle")
        self._graders, self._clashes = graders, clashes
        self._options = [_options(clash) for clash in clashes]
        self.boxes = [QComboBox() for _ in clashes]
        self.name = QLineEdit("" if settler in graders else settler)
        self.name.setPlaceholderText("A third grader's name")
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.settle = self.buttons.addButton("Settle", QDialogButtonBox.ButtonRole.AcceptRole)
        layout = QVBoxLayout(self)
        layout.addWidget(theme.label(title, "heading"))
        if clashes:
            layout.addWidget(theme.label("The graders answered these differently.", "note"))
            layout.addWidget(self._table())
        if settler in graders:
            why = "A third grader settles, so that both readings stay as they are. Who is it?"
            layout.addWidget(theme.label(why, "note"))
            layout.addWidget(self.name)
        layout.addWidget(self.buttons)
        self.setMinimumWidth(600)
        self._allow()
        self.name.textChanged.connect(self._allow)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)

    def _table(self) -> QWidget:
        table = QWidget()
        grid = QGridLayout(table)
        grid.setContentsMargins(0, 0, 0, 0)
        for column, heading in enumerate((*self._graders, "Settled as"), 1):
            grid.addWidget(theme.label(heading, "note"), 0, column)
        for row, (question, first, second) in enumerate(self._clashes):
            texts = question.label, question.in_words(first), question.in_words(second)
            for column, text in enumerate(texts):
                grid.addWidget(theme.label(text), row + 1, column)
            box = self.boxes[row]
            box.addItems([_CHOOSE, *map(question.in_words, self._options[row])])
            box.currentIndexChanged.connect(self._allow)
            grid.addWidget(box, row + 1, 3)
        if len(self._clashes) <= _MOST_ROWS_IN_VIEW:
            return table
        scrolled = QScrollArea(widgetResizable=True)
        scrolled.setWidget(table)
        return scrolled

    def _allow(self) -> None:
        is_third = folded(self.settler) not in ("", *map(folded, self._graders))
        self.settle.setEnabled(is_third and all(box.currentIndex() for box in self.boxes))

    @property
    def settler(self) -> str:
        return self.name.text().strip()

    def answers(self) -> dict[str, Value]:
        """What has been chosen, by the questions' names."""
        return {
            clash.question.name: options[box.currentIndex() - 1]
            for clash, options, box in zip(self._clashes, self._options, self.boxes, strict=True)
        }


def _options(clash: Clash) -> list[Value]:
    """The two graders' answers, then the question's others, or the mean of two numbers."""
    question, first, second = clash
    if isinstance(first, float) and isinstance(second, float):
        return [first, second, (first + second) / 2]
    return list(dict.fromkeys((first, second, *question.answers)))
