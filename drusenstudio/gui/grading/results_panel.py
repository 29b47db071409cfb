"""The numbers beside the canvas, which follow the brush."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QFormLayout, QFrame, QScrollArea, QVBoxLayout, QWidget

from drusenstudio.grading.result import NOT_GRADED, Result
from drusenstudio.gui import theme
from drusenstudio.gui.grading.answers_form import AnswersForm
from drusenstudio.gui.grading.details_form import DetailsForm
from drusenstudio.gui.grading.lesion_list import LesionList
from drusenstudio.gui.grading.lesions_menu import LesionsMenu
from drusenstudio.gui.session import Session
from drusenstudio.gui.widgets.tables import Table
from drusenstudio.labels import DRUSEN
from drusenstudio.render.grid import draw_bulls_eye
from drusenstudio.render.wording import (
    TALLY_HEADINGS,
    scale_in_words,
    sentence,
    stages,
    tally_columns,
    tally_rows,
    totals,
)


class _BullsEye(QWidget):
    result: Result | None = None

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.result and self.result.grid:
            with QPainter(self) as painter:
                font = painter.font()
                font.setPixelSize(10)
                painter.setFont(font)
                colours = QColor(theme.TEXT), QColor(theme.BASE)
                draw_bulls_eye(
                    painter,
                    QRectF(self.rect()),
                    self.result.grid,
                    self.result.geometry.nasal,
                    *colours,
                )


class ResultsPanel(QScrollArea):
    """From the top: the lesions, the details, the observations, the figures and the grid."""

    def __init__(self, session: Session, menu: LesionsMenu) -> None:
        super().__init__(widgetResizable=True)
        self._session = session
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFixedWidth(466)
        self.form, self.status, self._chart = DetailsForm(session), theme.label(), _BullsEye()
        self.answers = AnswersForm(session)
        self._chart.setFixedHeight(215)
        self.table = Table("", "Seen", "mm²", "%", "S", "M", "L", "µm")
        self.table.setToolTip(" · ".join(TALLY_HEADINGS))
        self.table.setStyleSheet("font-size: 8pt")
        self.table.horizontalHeader().setMinimumSectionSize(10)
        self.table.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.table.setFixedHeight(11 * self.table.verticalHeader().defaultSectionSize() + 24)
        self.lines = {
            name: theme.label()
            for name in (
                "Scale",
                "Area",
                "Drusen",
                "Largest",
                "AREDS 2024",
                "Beckman",
                "AREDS 2005",
            )
        }
        self._lines = lines = QFormLayout()
        lines.setVerticalSpacing(2)
        for name, label in self.lines.items():
            lines.addRow(theme.label(name, "note", wrap=False), label)
        self.setWidget(inner := QWidget())
        self._layout = layout = QVBoxLayout(inner)
        self.lesions = LesionList(session, menu, inner)
        layout.addWidget(self.lesions)
        layout.addWidget(self.form)
        layout.addWidget(self.answers)
        layout.addWidget(self.status)
        layout.addLayout(lines)
        layout.addWidget(self._chart)
        layout.addWidget(self.table)
        layout.addStretch()
        session.measured.connect(self._show)
        self._show()

    def add_under_details(self, widget: QWidget) -> None:
        self._layout.insertWidget(self._layout.indexOf(self.form) + 1, widget)

    def _show(self) -> None:
        sheet, lesion = self._session.sheet, self._session.lesion
        self._chart.result = result = sheet.result_of(sheet.chosen) if sheet else None
        self._chart.update()
        texts = {}
        if result:
            texts = {"Scale": scale_in_words(result.geometry), **totals(result)}
        if sheet and (drusen := sheet.result_of(sheet.layers[DRUSEN])):
            texts |= stages(drusen, sheet.score)
        for name in ("Drusen", "Largest"):
            self._lines.setRowVisible(self.lines[name], lesion == DRUSEN)
        # The scores join both eyes, which cannot be matched while identity is masked.
        scored = bool(sheet and sheet.approval) and not self._session.study.masking.identity
        for name in ("AREDS 2024", "AREDS 2005"):
            self._lines.setRowVisible(self.lines[name], scored)
        for column in range(self.table.columnCount()):
            self.table.setColumnHidden(column, column >= tally_columns(lesion))
        self.status.setText(self._status(result))
        final = result and result.approved and not result.withheld
        self.status.setStyleSheet(f"color: {theme.GOOD if final else theme.WARNING}")
        for name, label in self.lines.items():
            label.setText(texts.get(name, "–"))
        self.table.setVisible(not (result and result.withheld) and self._session.photo is not None)
        self.table.fill(tally_rows(result.grid) if result and result.grid else [])

    def _status(self, result: Result | None) -> str:
        sheet = self._session.sheet
        if sheet and not sheet.grades(sheet.chosen):
            return sentence(f"{sheet.lesion}: {NOT_GRADED}")
        if sheet is None or result is None:
            return ""
        if result.withheld:
            return f"No numbers. {sentence(result.withheld)}"
        if result.approved:
            return "Approved"
        if sheet.approval:
            return "Not graded yet. Approve to keep what is outlined."
        return (
            f"From the unapproved {'marks' if self._session.study.masking.model else 'prediction'}"
        )
