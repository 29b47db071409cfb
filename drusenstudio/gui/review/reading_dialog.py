"""The dialog that sets up double reading: who reads what, what they see, and whose reading decides."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFormLayout,
    QHBoxLayout,
    QHeaderView,
    QLineEdit,
    QPushButton,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)

from drusenstudio.errors import InputError
from drusenstudio.grading.disagreement import Tolerance
from drusenstudio.grading.worklists import ReadingPlan
from drusenstudio.gui import theme
from drusenstudio.gui.widgets.tables import make_plain
from drusenstudio.names import folded
from drusenstudio.study import Masking, Study

_HEADINGS = (
    "Grader",
    "First\nreader",
    "Second\nreader",
    "Hide other\ngraders",
    "Hide the\nmodel",
    "Hide subjects\nand dates",
    "Photographs\non worklist",
)
FIRST, SECOND, HIDE_GRADERS, HIDE_MODEL, HIDE_IDENTITY, _COUNT = range(1, 7)
_EXPLANATION = (
    "The first readers share the photographs at random. The second readers read a random share "
    "again. A grader may be both, and never gets one photograph twice."
)
_MODEL_LEARNS = (
    "The model learns from first readings, so it can pass them on to a second reader who sees it. "
    "For independent readings, hide it, or freeze it in the Learning tab."
)


def _number_box(value: float, most: float, decimals: int, suffix: str) -> QDoubleSpinBox:
    box = QDoubleSpinBox()
    box.setDecimals(decimals)
    box.setRange(0, max(most, value))
    box.setSingleStep(5 / 10**decimals if decimals > 1 else 5)
    box.setSuffix(suffix)
    box.setValue(value)
    return box


class ReadingDialog(QDialog):
    """Shows what each reader would get as the boxes are ticked. Only `apply` changes the study."""

    def __init__(self, study: Study, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Set up double reading")
        self._study, self._seed, self._names = study, study.worklists.seed(), list[str]()
        self._plan_before = plan = study.worklists.plan
        tolerance = study.readings.tolerance
        self.table = QTableWidget(0, len(_HEADINGS))
        self.new_name = QLineEdit(placeholderText="Another grader's name")
        self.twice = _number_box(plan.twice_percent if plan else 20, 100, 1, " %")
        self.primary = QComboBox()
        self.primary.addItem("", None)
        self.percent = _number_box(tolerance.percent, 200, 1, " %")
        self.area = _number_box(tolerance.area_mm2, 10, 3, " mm²")
        self.dice = _number_box(tolerance.dice, 1, 2, "")
        self.outcome = theme.label()
        buttons = QDialogButtonBox.StandardButton
        self.buttons = QDialogButtonBox(buttons.Ok | buttons.Cancel)
        self._lay_out()
        for name in study.graders:
            self._add_row(name, study.graders.masking_of(name))
        self.primary.setCurrentIndex(max(0, self.primary.findData(study.readings.primary)))
        self._preview()
        self.table.itemChanged.connect(self._preview)
        self.twice.valueChanged.connect(self._preview)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)

    def _lay_out(self) -> None:
        self.table.setHorizontalHeaderLabels(_HEADINGS)
        make_plain(self.table)
        self.table.setStyleSheet(  # an empty box would not show on the dark background
            f"QTableView::indicator:unchecked {{ border: 1px solid {theme.MUTED}; }}"
        )
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
        add = QPushButton("Add grader", autoDefault=False)
        add.clicked.connect(self.add_grader)
        adding, limits, form = QHBoxLayout(), QHBoxLayout(), QFormLayout()
        adding.addWidget(self.new_name)
        adding.addWidget(add)
        limits.addWidget(self.percent, 1)
        limits.addWidget(theme.label("of their mean, and", wrap=False))
        limits.addWidget(self.area, 1)
        form.addRow("Share to read twice", self.twice)
        form.addRow("Primary grader, who decides until settled", self.primary)
        form.addRow("Areas disagree if they differ by over", limits)
        form.addRow("Places disagree if their Dice overlap is under", self.dice)
        layout = QVBoxLayout(self)
        layout.addWidget(theme.label(_EXPLANATION, "note"))
        layout.addWidget(self.table, 1)
        layout.addLayout(adding)
        layout.addLayout(form)
        layout.addWidget(self.outcome)
        layout.addWidget(self.buttons)
        self.resize(760, 510)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Return in the name box adds the grader, and does not close the dialog."""
        is_return = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if is_return and self.focusWidget() is self.new_name:
            self.add_grader()
        else:
            super().keyPressEvent(event)

    def add_grader(self) -> None:
        """Add the name that has been typed, as a reader who does not see the others' work."""
        name = self.new_name.text().strip()
        self.new_name.clear()
        if name and folded(name) not in map(folded, self._names):
            row = self._add_row(name, Masking(graders=True))
            self.tick(row, FIRST, True)
            self.tick(row, SECOND, True)

    def _add_row(self, name: str, masking: Masking) -> int:
        row, plan = len(self._names), self._plan_before
        roles = (name in plan.first, name in plan.second) if plan else (False, False)
        self.table.blockSignals(True)
        self.table.setRowCount(row + 1)
        for column in range(len(_HEADINGS)):
            self.table.setItem(row, column, QTableWidgetItem("" if column else name))
        for column, on in enumerate((*roles, *vars(masking).values()), FIRST):
            self.tick(row, column, on)
        self.table.blockSignals(False)
        self._names.append(name)
        self.primary.addItem(name, name)
        return row

    def _item(self, row: int, column: int) -> QTableWidgetItem:
        item = self.table.item(row, column)
        assert item is not None
        return item

    def tick(self, row: int, column: int, on: bool) -> None:
        state = Qt.CheckState.Checked if on else Qt.CheckState.Unchecked
        self._item(row, column).setCheckState(state)

    def _ticked(self, column: int) -> tuple[str, ...]:
        names = [
            name
            for row, name in enumerate(self._names)
            if self._item(row, column).checkState() == Qt.CheckState.Checked
        ]
        return tuple(sorted(names, key=folded))

    def _plan(self) -> ReadingPlan | None:
        """The plan as it is ticked, or None if nobody reads. Raises InputError if it cannot work."""
        first, second = self._ticked(FIRST), self._ticked(SECOND)
        if not first and not second:
            return None
        return ReadingPlan(first, second, self.twice.value(), self._seed)

    def _preview(self) -> None:
        plan, counts, problem = None, {}, ""
        said = "Nobody is ticked as a reader, so every grader is offered every photograph."
        try:
            if plan := self._plan():
                counts = self._study.worklists.preview(plan)
                seeing = set(plan.second) - set(self._ticked(HIDE_MODEL))
                learning = plan.twice_percent and not self._study.learning.frozen
                said = _MODEL_LEARNS if seeing and learning else ""
        except InputError as error:
            problem = str(error)
        self.primary.setItemText(0, f"By default: {self._study.readings.default_in_words(plan)}")
        self.table.blockSignals(True)
        for row, name in enumerate(self._names):
            self._item(row, _COUNT).setText(f"{counts[name]:,}" if name in counts else "")
        self.table.blockSignals(False)
        self.outcome.setText(problem or said)
        self.outcome.setStyleSheet(f"color: {theme.WARNING if problem else theme.MUTED}")
        self.buttons.button(QDialogButtonBox.StandardButton.Ok).setEnabled(not problem)

    def apply(self) -> None:
        """Store the choices. The photographs are dealt again only if the plan has changed."""
        study = self._study
        hidden = [self._ticked(column) for column in (HIDE_GRADERS, HIDE_MODEL, HIDE_IDENTITY)]
        for name in self._names:
            study.mask(name, Masking(*(name in ticked for ticked in hidden)))
        if (plan := self._plan()) is None:
            study.worklists.clear()
        elif plan != self._plan_before:
            study.worklists.set_up(plan.first, plan.second, plan.twice_percent, plan.seed)
        study.readings.primary = self.primary.currentData()
        study.readings.tolerance = Tolerance(
            self.percent.value(), self.area.value(), self.dice.value()
        )
