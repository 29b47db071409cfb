"""An empty plot in the theme."""

import pyqtgraph as pg

from drusenstudio.gui import theme

pg.setConfigOptions(antialias=True)


def plot(**labels: str) -> pg.PlotWidget:
    """A plot that cannot be dragged or zoomed. `labels` name its "left" and "bottom" axes."""
    made = pg.PlotWidget(background=theme.BASE, enableMenu=False)
    made.setLabels(**labels)
    made.setMouseEnabled(False, False)
    made.hideButtons()
    for side in ("left", "bottom"):
        made.getAxis(side).enableAutoSIPrefix(False)
    return made
