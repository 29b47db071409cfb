"""The size of the druse under the pointer, shown beside it."""

import pyqtgraph as pg
from PySide6.QtCore import QPointF

from drusenstudio.gui import theme
from drusenstudio.gui.grading.canvas import Canvas
from drusenstudio.render.sizes import size_in_words

_OFFSET_PX = 14


class SizeTag:
    def __init__(self, canvas: Canvas) -> None:
        self._canvas = canvas
        self.item = pg.TextItem(color=theme.TEXT, fill=(*theme.CANVAS, 210), anchor=(0, 1))
        self.item.setZValue(30)
        self.item.hide()
        canvas.view.addItem(self.item, ignoreBounds=True)
        canvas.hovered.connect(self._follow)
        canvas.drawn.connect(canvas.hover_again)

    def _follow(self, point: QPointF | None) -> None:
        canvas, sheet, druse = self._canvas, self._canvas.session.sheet, None
        if point is not None and sheet and canvas.show_mask and not (canvas.bare or canvas.working):
            druse = sheet.chosen.druse_at(int(point.y()), int(point.x()))
        self.item.setVisible(druse is not None)
        if druse and point is not None:
            self.item.setText(size_in_words(druse))
            self.item.setPos(point + QPointF(1, -1) * (_OFFSET_PX * canvas.screen_px))
