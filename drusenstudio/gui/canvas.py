"""The photograph with its overlays, and the pointer's moves over it."""

from dataclasses import replace
from typing import Protocol

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QMouseEvent

from drusenstudio.gui import theme
from drusenstudio.gui.session import Session
from drusenstudio.render.overlay import Style, draw_overlay
from drusenstudio.render.viewport import Viewport


class Tool(Protocol):
    """Points are in the photograph's pixels, with x along a row."""

    def hover(self, point: QPointF | None) -> None: ...
    def press(self, point: QPointF) -> None: ...
    def drag(self, point: QPointF) -> None: ...
    def release(self) -> None: ...


class Canvas(pg.GraphicsView):
    """The left button works the tool, any other pans, and the wheel zooms."""

    drawn = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(background=theme.CANVAS)
        self.session = session
        self.tool: Tool | None = None
        self.overlay_style = Style()
        self.show_mask = self.show_marks = True
        self.view = pg.ViewBox(lockAspect=True, invertY=True, enableMenu=False, defaultPadding=0)
        self.view.disableAutoRange()
        self.setCentralItem(self.view)
        self.frame = pg.ImageItem()
        self.view.addItem(self.frame, ignoreBounds=True)
        self.setAcceptDrops(False)  # the window takes them
        self.setCursor(Qt.CursorShape.CrossCursor)
        self._backdrop: tuple[Viewport, list[np.ndarray], np.ndarray] | None = None
        self._panning_from: QPointF | None = None
        self._working = False
        self._fitted = True
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._draw)
        self.view.sigTransformChanged.connect(self.redraw)
        self.view.sigResized.connect(self._keep_fitted)
        self.view.sigRangeChangedManually.connect(self._unfit)
        session.sheet_changed.connect(self.redraw)
        session.photo_leaving.connect(self.finish_stroke)
        session.photo_changed.connect(self.fit)

    def fit(self) -> None:
        self._fitted = True
        if photo := self.session.photo:
            self.view.setRange(QRectF(0, 0, photo.shape[1], photo.shape[0]), padding=0.01)
        self.redraw()

    def zoom(self, factor: float) -> None:
        self._unfit()
        self.view.scaleBy((1 / factor, 1 / factor))

    def _unfit(self) -> None:
        self._fitted = False

    def _keep_fitted(self) -> None:
        if self._fitted:
            self.fit()

    def redraw(self) -> None:
        self._soon.start()

    @property
    def busy(self) -> bool:
        return self._soon.isActive()

    def _draw(self) -> None:
        sheet, seen = self.session.sheet, self.view.viewRect()
        ratio = self.devicePixelRatioF()
        shape = round(self.view.height() * ratio), round(self.view.width() * ratio)
        self.frame.setVisible(sheet is not None)
        if sheet is None or min(shape) < 2:
            return
        viewport = Viewport(seen.top(), seen.left(), seen.width() / shape[1], shape)
        if (
            not self._backdrop
            or self._backdrop[0] != viewport
            or self._backdrop[1] is not sheet.tiers
        ):
            self._backdrop = viewport, sheet.tiers, viewport.picture(sheet.tiers, theme.CANVAS)
        mask = sheet.mask(viewport.labels) if self.show_mask else None
        marks = viewport.labels(sheet.marks) if self.show_marks else None
        style = replace(self.overlay_style, line_px=round(ratio))
        picture = draw_overlay(self._backdrop[2], mask, marks, sheet.approval is not None, style)
        self.frame.setImage(picture, levels=None, autoLevels=False)
        self.frame.setRect(seen.left(), seen.top(), seen.width(), shape[0] * viewport.step)
        self.drawn.emit()

    def use(self, tool: Tool) -> None:
        self.finish_stroke()
        if self.tool:
            self.tool.hover(None)
        self.tool = tool

    def finish_stroke(self) -> None:
        if self._working and self.tool:
            self._working = False
            self.tool.release()

    def _point(self, event: QMouseEvent) -> QPointF:
        point: QPointF = self.view.mapSceneToView(
            self.viewportTransform().inverted()[0].map(event.position())
        )
        return point

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            self._panning_from = self._point(event)
        elif self.tool and self.session.can_paint:
            self._working = True
            self.tool.press(self._point(event))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._panning_from is not None:
            self._unfit()
            self.view.translateBy(self._panning_from - self._point(event))
        if self.tool:
            self.tool.hover(self._point(event))
            if self._working:
                self.tool.drag(self._point(event))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.finish_stroke()
        else:
            self._panning_from = None

    def leaveEvent(self, event: QEvent) -> None:
        if self.tool:
            self.tool.hover(None)
