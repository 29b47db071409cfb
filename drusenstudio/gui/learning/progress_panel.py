"""Whether the model is getting better: its first predictions and their corrections, over time."""

import math
from datetime import datetime

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QWidget

from drusenstudio.gui import theme
from drusenstudio.gui.widgets.plots import plot
from drusenstudio.render.progress import SPAN, progress_in_words, running_dice
from drusenstudio.study import Trial

_MOST_TICKS = 4


class ProgressPanel(QWidget):
    """Plots each approval's Dice and strokes. Clicking a point signals `photo_chosen`."""

    photo_chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.summary = theme.label(role="note")
        self._plots = plot(left="Dice"), plot(left="Strokes")
        self.trend = self._plots[0].plot(pen=pg.mkPen(theme.ACCENT, width=2), connect="finite")
        self.dice = pg.ScatterPlotItem(size=7, pen=None, brush=theme.TEXT)
        self.dice.sigClicked.connect(lambda _, points: self.photo_chosen.emit(points[0].data()))
        self.strokes = pg.BarGraphItem(x=[], height=[], width=0.7, pen=None, brush=theme.ACCENT)
        self._plots[0].addItem(self.dice)
        self._plots[0].setYRange(0, 1)
        self._plots[0].getAxis("left").setTicks([[(0, "0"), (0.5, "0.5"), (1, "1")]])
        self._plots[0].setToolTip(f"The line pools {SPAN} approvals. Click a point to open it.")
        self._plots[1].addItem(self.strokes)
        titles = "Each first prediction against its approved mask", "Corrections on each photograph"
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(12)
        for column, (title, one) in enumerate(zip(titles, self._plots, strict=True)):
            grid.addWidget(theme.label(title, "heading"), 0, column)
            grid.addWidget(one, 1, column)
            one.setMaximumHeight(150)
            grid.setColumnStretch(column, 1)
        grid.addWidget(self.summary, 2, 0, 1, 2)

    def show_trials(self, trials: list[Trial], blinded: bool) -> None:
        """Plot the trials. An eye with nothing predicted or approved has no Dice, so no point."""
        self.summary.setText(
            "The model is hidden from you, and so is its progress."
            if blinded
            else progress_in_words(trials)
        )
        places, strokes = np.arange(len(trials)), [one.strokes for one in trials]
        self.dice.setData(
            [
                {"pos": (place, one.overlap.dice), "data": one.photo}
                for place, one in enumerate(trials)
                if one.overlap.dice is not None
            ]
        )
        self.trend.setData(places, np.array(running_dice(trials), float))
        self.strokes.setOpts(x=places, height=np.array(strokes))
        most = max([*strokes, 1])
        self._plots[1].setYRange(0, most)
        self._plots[1].getAxis("left").setTicks([[(n, f"{n}") for n in (0, most // 2, most)]])
        step = max(1, math.ceil(len(trials) / _MOST_TICKS))
        ticks = [
            (place, f"{datetime.fromisoformat(trials[place].time).astimezone():%d %b %H:%M}")
            for place in range(0, len(trials), step)
        ]
        for one in self._plots:
            one.setXRange(-0.5, max(len(trials), SPAN) - 0.5, padding=0.06)
            one.getAxis("bottom").setTicks([ticks])
