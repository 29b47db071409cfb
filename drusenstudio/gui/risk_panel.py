"""One photograph's glaucoma finding, in words and against the training scores."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QVBoxLayout, QWidget

from drusenstudio.glaucoma.model import PERCENTILES, SPECIFICITY, Finding, GlaucomaModel
from drusenstudio.gui import theme
from drusenstudio.render.wording import sentence

_BINS = 24


class RiskPanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.risk, self.verdict = theme.label(role="title"), theme.label()
        self.ratio, self.about = theme.label(), theme.label(role="note")
        self._plot = pg.PlotWidget(background=theme.BASE, enableMenu=False)
        self._plot.setFixedHeight(130)
        self._plot.hideAxis("left")
        self._plot.hideButtons()
        self._plot.setMouseEnabled(False, False)
        self._plot.setLabel("bottom", "Training scores: controls in blue, cases in amber")
        self._groups = [
            self._plot.plot(pen=colour, fillLevel=0, brush=f"{colour}50")
            for colour in (theme.ACCENT, theme.WARNING)
        ]
        self._threshold = self._plot.addLine(x=0, pen=pg.mkPen(theme.MUTED, dash=[3, 3]))
        self._here = self._plot.addLine(x=0, pen=pg.mkPen(theme.TEXT, width=2))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for widget in (self.risk, self.verdict, self.ratio, self._plot, self.about):
            layout.addWidget(widget)

    def show_finding(self, finding: Finding | None, model: GlaucomaModel) -> None:
        self.about.setText(str(model))
        edges = np.linspace(model.controls[0], model.cases[-1], _BINS + 1)
        for curve, scores in zip(self._groups, (model.controls, model.cases), strict=True):
            curve.setData(
                (edges[1:] + edges[:-1]) / 2, np.diff(np.interp(edges, scores, PERCENTILES))
            )
        self._threshold.setValue(model.threshold)
        ratio = finding and finding.vertical_cdr
        self.ratio.setText(f"Vertical cup-to-disc ratio: {ratio:.2f}" if ratio else "")
        self._here.setVisible(bool(finding and not finding.withheld))
        if finding is None:
            self.risk.setText("…")
            self.verdict.clear()
        elif finding.risk is None:
            self.risk.setText("Risk withheld")
            self.verdict.setText(sentence(finding.withheld))
        else:
            self._here.setValue(np.clip(finding.level, edges[0], edges[-1]))
            self.risk.setText(f"Risk {finding.risk:.1%}")
            self.verdict.setText(
                f"At a prevalence of {model.prevalence:.1%}. "
                f"{'Above' if finding.above_threshold else 'Below'} the {SPECIFICITY:.0%}-specificity "
                f"threshold (dashed). It scores higher than {finding.control_percentile:.0f}% of "
                f"training controls and {finding.case_percentile:.0f}% of cases."
            )
