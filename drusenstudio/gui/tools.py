"""What the left button does on the canvas."""

from collections.abc import Callable

import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QColor, QPen
from PySide6.QtWidgets import QGraphicsEllipseItem, QGraphicsLineItem

from drusenstudio.gui.canvas import Canvas
from drusenstudio.labels import BRUSHES
from drusenstudio.render.brush import Dab, brush_patch
from drusenstudio.render.overlay import MARK_COLOURS


class Brush:
    """Shows the stroke as light vector segments, and turns it into pixels when it ends."""

    def __init__(self, canvas: Canvas, name: str, radius_px: Callable[[], float]) -> None:
        self._canvas, self._name, self._radius_px = canvas, name, radius_px
        self._colour = QColor(*MARK_COLOURS.get(BRUSHES[name], (230, 230, 230)))
        self._path: list[Dab] = []
        self._segments: list[QGraphicsLineItem] = []
        self._cursor = QGraphicsEllipseItem()
        self._cursor.setPen(pg.mkPen(self._colour.lighter(130), width=1.5))
        self._cursor.setZValue(20)
        self._cursor.hide()
        canvas.view.addItem(self._cursor, ignoreBounds=True)

    def hover(self, point: QPointF | None) -> None:
        self._cursor.setVisible(point is not None and self._canvas.session.can_paint)
        if point is not None:
            radius = self._radius_px()
            self._cursor.setRect(point.x() - radius, point.y() - radius, 2 * radius, 2 * radius)

    def press(self, point: QPointF) -> None:
        self.drag(point)

    def drag(self, point: QPointF) -> None:
        self._path.append((point.y(), point.x(), self._radius_px()))
        row, col, _ = self._path[max(len(self._path) - 2, 0)]
        segment = QGraphicsLineItem(
            QLineF(QPointF(col + 1e-3, row), point), self._canvas.view.childGroup
        )
        segment.setPen(QPen(self._colour, 2 * self._path[-1][2], c=Qt.PenCapStyle.RoundCap))
        segment.setZValue(10)
        self._segments.append(segment)

    def release(self) -> None:
        path, self._path = self._path, []
        while self._segments:
            self._canvas.scene().removeItem(self._segments.pop())
        if photo := self._canvas.session.photo:
            self._canvas.session.paint(*brush_patch(path, photo.shape), self._name)
