"""A picture to look at, with pan, zoom and an optional grid."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QGraphicsPathItem

from drusenstudio.gui import theme
from drusenstudio.render.overlay import GRID


class Pane(pg.GraphicsView):
    def __init__(self) -> None:
        super().__init__(background=theme.CANVAS)
        self.view = pg.ViewBox(lockAspect=True, invertY=True, enableMenu=False)
        self.picture, self.grid = pg.ImageItem(), QGraphicsPathItem()
        self.grid.setPen(pg.mkPen((*GRID, 130)))
        self.setCentralItem(self.view)
        self.setAcceptDrops(False)
        self.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        for item in (self.picture, self.grid):
            self.view.addItem(item)

    def draw(self, picture: np.ndarray | None) -> None:
        for item in (self.picture, self.grid):
            item.setVisible(picture is not None)
        if picture is not None:
            self.picture.setImage(picture, levels=None, autoLevels=False)
