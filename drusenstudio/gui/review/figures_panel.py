"""Two graders' figures of agreement, with the cross-table or the plot behind the chosen one."""

import pyqtgraph as pg
from PySide6.QtWidgets import QStackedWidget, QVBoxLayout, QWidget

from drusenstudio.analysis.agreement import AREA, Agreement, CrossTable, Measurements
from drusenstudio.gui import theme
from drusenstudio.gui.widgets.fields import choice
from drusenstudio.gui.widgets.plots import plot
from drusenstudio.gui.widgets.tables import Table
from drusenstudio.render.agreement import GROUPS, FigureRow, cross_table_cells, figure_rows, remarks


class FiguresPanel(QWidget):
    """A box at the top narrows the figures to assisted readings, or to unassisted ones."""

    def __init__(self) -> None:
        super().__init__()
        self._groups: list[Agreement] = []
        self._rows: list[FigureRow] = []
        self.readings, self.remarks = choice([]), theme.label()
        self.remarks.setStyleSheet(f"color: {theme.WARNING}")
        self.table, self.caption = Table("Measure", "Value"), theme.label(role="note")
        self.cross_table = Table(notice="No photograph has an answer from both.")
        self.plot, self._behind = plot(), QStackedWidget()
        self._behind.addWidget(self.plot)
        self._behind.addWidget(self.cross_table)
        self._behind.setFixedHeight(180)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 4, 0, 0)
        layout.addWidget(self.readings)
        layout.addWidget(self.remarks)
        layout.addWidget(self.table, 1)
        layout.addWidget(self.caption)
        layout.addWidget(self._behind)
        self.readings.activated.connect(self._show_group)
        self.table.itemSelectionChanged.connect(self._show_behind)

    def show_agreement(self, agreement: Agreement | None) -> None:
        """Show a comparison, or nothing."""
        groups = {}
        if agreement:
            kinds = {GROUPS[kind]: part for kind, part in agreement.by_assistance().items()}
            groups = kinds if len(kinds) == 1 else {"All readings": agreement} | kinds
        self._groups = list(groups.values())
        self.readings.clear()
        self.readings.addItems([f"{name} ({len(one.shared):,})" for name, one in groups.items()])
        self._show_group()

    @property
    def _agreement(self) -> Agreement | None:
        return self._groups[self.readings.currentIndex()] if self._groups else None

    def _show_group(self) -> None:
        agreement = self._agreement
        self._rows = figure_rows(agreement) if agreement else []
        self.remarks.setText(" ".join(remarks(agreement)) if agreement else "")
        self.remarks.setVisible(bool(self.remarks.text()))
        self.table.fill([(row.name, row.value) for row in self._rows])
        self._show_behind()

    def _show_behind(self) -> None:
        """Show what lies behind the selected figure, or else behind the first that has anything."""
        candidates = [*(self._rows[place] for place in self.table.selected()), *self._rows]
        behind = next((row.behind for row in candidates if row.behind), None)
        self.plot.clear()
        self.caption.clear()
        self._behind.setCurrentWidget(self.plot)
        if (agreement := self._agreement) and isinstance(behind, CrossTable):
            self._show_cross_table(behind, agreement.graders)
        elif agreement and isinstance(behind, Measurements):
            self._show_plot(behind, agreement.graders)

    def _show_cross_table(self, table: CrossTable, graders: tuple[str, str]) -> None:
        headings, *body = cross_table_cells(table, graders)
        self.cross_table.setColumnCount(len(headings))
        self.cross_table.setHorizontalHeaderLabels(headings)
        self.cross_table.fill(body)
        self.caption.setText(f"{table.measure}: photographs by each grader's answer")
        self._behind.setCurrentWidget(self.cross_table)

    def _show_plot(self, measure: Measurements, graders: tuple[str, str]) -> None:
        """Draw Bland and Altman's plot. Names go in the caption, since axis labels are markup."""
        first, second = measure.pairs.T
        unit = ", mm²" if measure.measure == AREA else ""
        self.plot.setLabels(bottom=f"Mean{unit}", left=f"Difference{unit}")
        self.plot.plot(
            (first + second) / 2,
            first - second,
            pen=None,
            symbol="o",
            symbolSize=7,
            symbolBrush=theme.ACCENT,
        )
        if limits := measure.limits:
            self.plot.addLine(y=limits.bias, pen=pg.mkPen(theme.MUTED))
            for level in (limits.low, limits.high):
                self.plot.addLine(y=level, pen=pg.mkPen(theme.MUTED, dash=[4, 4]))
        self.caption.setText(
            f"{measure.measure}: {graders[0]} less {graders[1]}. Click a kappa for its cross-table."
        )
