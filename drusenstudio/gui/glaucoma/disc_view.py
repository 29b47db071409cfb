"""The optic disc, close up, with outlines that the grader can drag."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent

from drusenstudio.fundus.outlines import Contour, Ellipse, Outlines
from drusenstudio.gui.widgets.pane import Pane
from drusenstudio.render.glaucoma import CUP_COLOUR, DISC_COLOUR, EDGE_COLOUR, VIEW_RADII, red_free

_GRIP_SCREEN_PX = 10
_BROAD_DEG, _NARROW_DEG = 45, 14


class _Grip(NamedTuple):
    """What a drag holds: the "disc" or "cup" as it was, by its line or from inside."""

    name: str
    contour: Contour
    start: tuple[float, float]
    by_line: bool


class DiscView(Pane):
    """Shows a disc. Dragging a line bends it, and dragging inside an outline moves it."""

    corrected = Signal(object)
    peeked = Signal(bool)  # Space went down or up

    def __init__(self, notice: str = "") -> None:
        super().__init__(notice)
        self.editable = False
        self.outlines: Outlines | None = None
        self._pixels: np.ndarray | None = None
        self._grip: _Grip | None = None
        self._red_free = self._bare = False
        self.lines = [
            (name, pg.PlotCurveItem(pen=pg.mkPen(ink, width=width), antialias=True))
            for name, colour in (("disc", DISC_COLOUR), ("cup", CUP_COLOUR))
            for ink, width in ((EDGE_COLOUR, 3.5), (colour, 1.5))
        ]
        for _, line in self.lines:
            self.view.addItem(line, ignoreBounds=True)

    def show_disc(self, pixels: np.ndarray | None, outlines: Outlines | None) -> None:
        """Show a photograph and its outlines. Only a new photograph moves the view."""
        new = pixels is not self._pixels
        if self._grip and not new:
            return  # the drag will end with newer outlines than these
        self._pixels, self.outlines, self._grip = pixels, outlines, None
        self._draw_outlines()
        if new:
            self._draw_picture()
            self.view.autoRange(items=[self.picture])
            if outlines:
                disc, reach = outlines.disc, VIEW_RADII * outlines.disc.radius_px
                self.view.setRange(QRectF(disc.col - reach, disc.row - reach, 2 * reach, 2 * reach))

    def set_red_free(self, red_free: bool) -> None:
        self._red_free = red_free
        self._draw_picture()

    def set_bare(self, bare: bool) -> None:
        """Hide the outlines, or show them again."""
        self._bare = bare
        self._draw_outlines()

    def _draw_picture(self) -> None:
        pixels = self._pixels
        self.draw(
            red_free(pixels, self.outlines) if self._red_free and pixels is not None else pixels
        )

    def _draw_outlines(self) -> None:
        for name, line in self.lines:
            line.setVisible(self.outlines is not None and not self._bare)
            if self.outlines:
                points = getattr(self.outlines, name).outline() + 0.5
                rows, cols = np.r_[points, points[:1]].T
                line.setData(cols, rows)

    def in_view(self) -> Outlines:
        """A first guess in the middle of the view, for when no disc was found."""
        seen = self.view.viewRect()
        size = min(seen.width(), seen.height()) / 3
        disc, cup = (
            Ellipse(seen.center().y(), seen.center().x(), side, side) for side in (size, size / 2)
        )
        return Outlines(disc, cup)

    def _point(self, event: QMouseEvent) -> tuple[float, float]:
        point = self.view.mapSceneToView(self.mapToScene(event.position().toPoint()))
        return point.y() - 0.5, point.x() - 0.5

    def _grip_at(self, point: tuple[float, float]) -> _Grip | None:
        if not (self.editable and self.outlines) or self._bare:
            return None
        contours = {name: Contour.of(getattr(self.outlines, name)) for name in ("cup", "disc")}
        beyond = {name: one.beyond_px(point) for name, one in contours.items()}
        nearest = min(beyond, key=lambda name: abs(beyond[name]))
        if abs(beyond[nearest]) < _GRIP_SCREEN_PX * self.view.viewPixelSize()[0]:
            return _Grip(nearest, contours[nearest], point, True)
        return next((_Grip(x, contours[x], point, False) for x in beyond if beyond[x] < 0), None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._grip = self._grip_at(self._point(event))
        if self._grip is None:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = self._point(event)
        if self._grip and self.outlines:
            shape = _dragged(self._grip, point, event.modifiers())
            self.outlines = replace(self.outlines, **{self._grip.name: shape})
            self._draw_outlines()
            return
        under, cursors = self._grip_at(point), Qt.CursorShape
        held = cursors.CrossCursor if under and under.by_line else cursors.SizeAllCursor
        self.viewport().setCursor(held if under else cursors.ArrowCursor)
        super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        grip, self._grip = self._grip, None
        if grip is None:
            super().mouseReleaseEvent(event)
        elif self._point(event) != grip.start:
            self.corrected.emit(self.outlines)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and not event.isAutoRepeat():
            self.peeked.emit(event.type() == QEvent.Type.KeyPress)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        self.keyPressEvent(event)

    def focusOutEvent(self, event: QEvent) -> None:
        self.peeked.emit(False)


def _dragged(grip: _Grip, point: tuple[float, float], keys: Qt.KeyboardModifier) -> Contour:
    """The outline after a drag. Shift bends a short stretch, and Ctrl resizes the whole."""
    if not grip.by_line:
        return grip.contour.moved(1, point[0] - grip.start[0], point[1] - grip.start[1])
    if keys & Qt.KeyboardModifier.ControlModifier:
        return grip.contour.pulled(point, np.inf)
    narrow = keys & Qt.KeyboardModifier.ShiftModifier
    return grip.contour.pulled(point, _NARROW_DEG if narrow else _BROAD_DEG)
