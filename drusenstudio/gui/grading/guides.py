"""What is drawn over the canvas to measure by: the grid, the landmarks and the size circles."""

from dataclasses import replace

import pyqtgraph as pg
from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainterPath
from PySide6.QtWidgets import QGraphicsPathItem

from drusenstudio.grading.details import Point
from drusenstudio.grading.etdrs import LARGE_UM, MEDIUM_UM
from drusenstudio.grading.geometry import Geometry
from drusenstudio.gui.grading.canvas import Canvas
from drusenstudio.render.grid import grid_path
from drusenstudio.render.overlay import GRID

SIZE_CIRCLES_UM = (MEDIUM_UM, LARGE_UM, 250.0)


class Guides:
    """Follows the canvas, and draws in its coordinates so that lines stay thin at any zoom."""

    def __init__(self, canvas: Canvas) -> None:
        self._canvas, self._geometry = canvas, Geometry()
        self.show_grid, self.show_sizes = True, False
        self.grid, self.sizes = QGraphicsPathItem(), QGraphicsPathItem()
        self.landmarks = pg.ScatterPlotItem(symbol="+", size=13, pen=pg.mkPen("k"), brush=GRID)
        self.grid.setPen(pg.mkPen((*GRID, 150)))
        self.sizes.setPen(pg.mkPen("w"))
        self.sizes.hide()
        for item in (self.grid, self.sizes, self.landmarks):
            item.setZValue(5)
            canvas.view.addItem(item, ignoreBounds=True)
        canvas.drawn.connect(self.refresh)
        canvas.hovered.connect(self._follow)

    def refresh(self) -> None:
        """Show the geometry of the sheet on screen."""
        sheet = self._canvas.session.sheet
        self._show(sheet.geometry if sheet else Geometry())

    def preview(self, landmark: str, at: Point) -> None:
        """Show the grid with the fovea or the disc somewhere else, while it is being dragged."""
        self._show(
            replace(self._geometry, fovea=at)
            if landmark == "fovea"
            else replace(self._geometry, disc=at)
        )

    def _show(self, geometry: Geometry) -> None:
        for item in (self.grid, self.landmarks):
            item.setVisible(self.show_grid and not self._canvas.bare)
        if geometry == self._geometry:
            return
        self._geometry = geometry
        self.grid.setPath(grid_path(geometry))
        self.landmarks.setData(
            pos=[(at[1] + 0.5, at[0] + 0.5) for at in (geometry.fovea, geometry.disc) if at]
        )
        circles = QPainterPath()
        if scale := geometry.um_per_px:
            for diameter_um in SIZE_CIRCLES_UM:
                circles.addEllipse(QPointF(), diameter_um / 2 / scale, diameter_um / 2 / scale)
        self.sizes.setPath(circles)

    def _follow(self, point: QPointF | None) -> None:
        self.sizes.setVisible(self.show_sizes and point is not None)
        if point is not None:
            self.sizes.setPos(point)
