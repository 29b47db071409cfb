"""A tool that measures the distance between two points of the photograph."""

import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF
from PySide6.QtWidgets import QGraphicsLineItem

from drusenstudio.gui import theme
from drusenstudio.gui.grading.canvas import Canvas, Tool
from drusenstudio.render.wording import length_in_words


class Ruler(Tool):
    """The line stays until the next is drawn, or until the tool or the photograph changes."""

    edits = False

    def __init__(self, canvas: Canvas) -> None:
        self._session = canvas.session
        self.line = QGraphicsLineItem()
        self.line.setPen(pg.mkPen("w", width=2))
        self.label = pg.TextItem(color=theme.TEXT, fill=(*theme.CANVAS, 210), anchor=(-0.1, -0.2))
        for item in (self.line, self.label):
            item.setZValue(25)
            canvas.view.addItem(item, ignoreBounds=True)
        self.put_away()
        self._session.photo_changed.connect(self.put_away)
        self._session.sheet_changed.connect(self._show_length)  # the scale may have changed

    def press(self, point: QPointF) -> None:
        self.line.setLine(QLineF(point, point))
        self.line.show()
        self.label.show()
        self.drag(point)

    def drag(self, point: QPointF) -> None:
        self.line.setLine(QLineF(self.line.line().p1(), point))
        self.label.setPos(point)
        self._show_length()

    def put_away(self) -> None:
        self.line.hide()
        self.label.hide()

    def _show_length(self) -> None:
        if (sheet := self._session.sheet) and self.line.isVisible():
            line = self.line.line()
            self.label.setText(length_in_words(sheet.geometry, line.dy(), line.dx()))
