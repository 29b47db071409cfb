"""A picture to look at, with pan and zoom."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QPainter, QPaintEvent

from drusenstudio.gui import theme


class Pane(pg.GraphicsView):
    """Shows one picture, or `notice` while it has none."""

    def __init__(self, notice: str = "") -> None:
        super().__init__(background=theme.CANVAS)
        self.notice = notice
        self.view = pg.ViewBox(lockAspect=True, invertY=True, enableMenu=False, defaultPadding=0)
        self.picture = pg.ImageItem(axisOrder="row-major")
        self.picture.hide()
        self.setCentralItem(self.view)
        self.setAcceptDrops(False)  # the window takes them
        self.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        self.view.addItem(self.picture)

    def draw(self, picture: np.ndarray | None) -> None:
        """Show an RGB uint8 picture, or clear the pane."""
        self.picture.setVisible(picture is not None)
        if picture is None:
            self.viewport().update()
        else:
            self.picture.setImage(picture, levels=None, autoLevels=False)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.picture.isVisible():
            theme.paint_notice(self.viewport(), self.notice)
