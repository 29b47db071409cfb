"""One disc's risk and measures, with its score among the training eyes and its ratio over time."""

from datetime import date

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QVBoxLayout, QWidget

from drusenstudio.analysis.discs import DiscInContext
from drusenstudio.glaucoma.model import PERCENTILES, Finding, GlaucomaModel
from drusenstudio.gui import theme
from drusenstudio.gui.widgets.plots import plot
from drusenstudio.render.glaucoma import measures_in_words, risk_explained, risk_in_words

_BINS = 24
_MEASURES = 5


class RiskPanel(QWidget):
    """Gives the risk in words, over a plot of the score among the training eyes' scores."""

    def __init__(self) -> None:
        super().__init__()
        self.risk, self.explanation = theme.label(role="title", wrap=False), theme.label()
        self._plot = plot()
        self._plot.setFixedHeight(74)
        self._plot.hideAxis("left")
        self._groups = [
            self._plot.plot(pen=colour, fillLevel=0, brush=f"{colour}50")
            for colour in (theme.ACCENT, theme.WARNING)
        ]
        self._threshold = self._plot.addLine(x=0, pen=pg.mkPen(theme.MUTED, dash=[3, 3]))
        self._here = self._plot.addLine(x=0, pen=pg.mkPen(theme.TEXT, width=2))
        self.score = theme.label(role="note")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for widget in (self.risk, self.explanation, self._plot, self.score):
            layout.addWidget(widget)
        self.explanation.setMinimumHeight(3 * self.fontMetrics().lineSpacing())

    def show_finding(self, finding: Finding | None, model: GlaucomaModel) -> None:
        edges = np.linspace(model.controls[0], model.cases[-1], _BINS + 1)
        for curve, scores in zip(self._groups, (model.controls, model.cases), strict=True):
            curve.setData(
                (edges[1:] + edges[:-1]) / 2, np.diff(np.interp(edges, scores, PERCENTILES))
            )
        self._threshold.setValue(model.threshold)
        self._here.setVisible(bool(finding and not finding.withheld))
        self.risk.setText(risk_in_words(finding) if finding else "Glaucoma risk")
        self.explanation.setText(risk_explained(finding, model) if finding else "")
        raw = f"Raw score {finding.score:.2f}. " if finding and finding.score is not None else ""
        self.score.setText(f"{raw}Healthy in blue, glaucoma in amber.")
        if finding and not finding.withheld:
            self._here.setValue(np.clip(finding.level, edges[0], edges[-1]))


class MeasuresPanel(QWidget):
    """Lists a disc's measures, and charts its ratio if the eye has one on two dates or more."""

    def __init__(self) -> None:
        super().__init__()
        self._rows = [
            (theme.label(role="note", wrap=False), theme.label()) for _ in range(_MEASURES)
        ]
        self.chart = plot(left="Ratio")
        self.chart.setYRange(0, 1, padding=0.05)
        self.chart.getAxis("left").setTicks([[(x, f"{x:g}") for x in (0, 0.5, 1)]])
        self.ratios = self.chart.plot(pen=theme.ACCENT, symbolBrush=theme.ACCENT, symbolSize=7)
        self._here = self.chart.plot(symbolBrush=theme.TEXT, symbolSize=10)
        self.setFixedHeight(_MEASURES * (self.fontMetrics().lineSpacing() + 8))
        layout, grid = QHBoxLayout(self), QGridLayout()
        layout.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(0)
        grid.setColumnStretch(1, 1)
        for row, labels in enumerate(self._rows):
            for column, label in enumerate(labels):
                grid.addWidget(label, row, column)
        layout.addLayout(grid, 3)
        layout.addWidget(self.chart, 2)

    def texts(self) -> dict[str, str]:
        """The measures as they are shown, by name."""
        return {name.text(): value.text() for name, value in self._rows if name.text()}

    def show_measures(self, context: DiscInContext | None) -> None:
        lines = iter(measures_in_words(context).items() if context else ())
        for labels in self._rows:
            for label, text in zip(labels, next(lines, ("", "")), strict=True):
                label.setText(text)
        visits = context.dated_ratios if context else []
        days = [date.fromisoformat(one.listed.date).toordinal() for one in visits]
        self.chart.setVisible(len(set(days)) > 1)
        if context and days:
            points = np.array([days, [one.finding.vertical_cdr for one in visits]])
            self.ratios.setData(*points)
            self._here.setData(*points[:, [one is context.disc for one in visits]])
            self.chart.setXRange(days[0], days[-1], padding=0.3)
            ends = [(days[place], visits[place].listed.date) for place in (0, -1)]
            self.chart.getAxis("bottom").setTicks([ends])
