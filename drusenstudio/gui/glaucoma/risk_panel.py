"""One photograph's glaucoma finding, in words and against the training scores."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QVBoxLayout, QWidget

from drusenstudio.glaucoma.model import PERCENTILES, SPECIFICITY, Finding, GlaucomaModel
from drusenstudio.gui import theme
from drusenstudio.gui.widgets.plots import plot
from drusenstudio.render.wording import sentence, verdict

_BINS = 24


class RiskPanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.risk, self.verdict = theme.label(role="title"), theme.label()
        self.ratio, self.score = theme.label(), theme.label(role="note")
        self.about = theme.label(role="note")
        self._plot = plot(bottom="Training scores: controls in blue, cases in amber")
        self._plot.setFixedHeight(130)
        self._plot.hideAxis("left")
        self._groups = [
            self._plot.plot(pen=colour, fillLevel=0, brush=f"{colour}50")
            for colour in (theme.ACCENT, theme.WARNING)
        ]
        self._threshold = self._plot.addLine(x=0, pen=pg.mkPen(theme.MUTED, dash=[3, 3]))
        self._here = self._plot.addLine(x=0, pen=pg.mkPen(theme.TEXT, width=2))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for widget in (self.risk, self.verdict, self.ratio, self.score, self._plot, self.about):
            layout.addWidget(widget)

    def show_finding(self, finding: Finding | None, model: GlaucomaModel) -> None:
        self.about.setText(str(model))
        edges = np.linspace(model.controls[0], model.cases[-1], _BINS + 1)
        for curve, scores in zip(self._groups, (model.controls, model.cases), strict=True):
            curve.setData(
                (edges[1:] + edges[:-1]) / 2, np.diff(np.interp(edges, scores, PERCENTILES))
            )
        self._threshold.setValue(model.threshold)
        ratio, score = (finding.vertical_cdr, finding.score) if finding else (None, None)
        self.ratio.setText(f"Vertical cup-to-disc ratio: {ratio:.2f}" if ratio else "")
        self.score.setText("" if score is None else f"Raw score: {score:.2f}")
        self._here.setVisible(bool(finding and not finding.withheld))
        if finding is None:
            self.risk.setText("Glaucoma risk")
            self.verdict.clear()
        elif finding.risk is None:
            self.risk.setText("Risk withheld")
            self.verdict.setText(sentence(finding.withheld))
        else:
            self._here.setValue(np.clip(finding.level, edges[0], edges[-1]))
            self.risk.setText(f"Risk {finding.risk:.1%}")
            self.verdict.setText(
                f"At a prevalence of {model.prevalence:.1%}. The score is {verdict(finding)} for "
                f"{SPECIFICITY:.0%} specificity (dashed), and higher than "
                f"{finding.control_percentile:.0f}% of training controls and "
                f"{finding.case_percentile:.0f}% of cases."
            )
