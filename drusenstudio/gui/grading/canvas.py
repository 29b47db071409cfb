"""The photograph with its overlays, and the pointer's moves over it."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPointingDevice, QTabletEvent

from drusenstudio.gui import theme
from drusenstudio.gui.session import Session
from drusenstudio.gui.sheet import Sheet
from drusenstudio.gui.widgets.pane import Pane
from drusenstudio.render.overlay import (
    Colour,
    Style,
    brush_colour,
    draw_lesions,
    draw_lock,
    outline_colour,
    striped,
)
from drusenstudio.render.sizes import outlines_by_size, parted
from drusenstudio.render.viewport import Viewport
from drusenstudio.render.views import View, apply_view

NO_PHOTOGRAPHS = "Drop photographs or folders on this window, or choose Data, Add photographs."


class Tool:
    """What the left button does. Points are in the photograph's pixels, with x along a row.

    A tool that `edits` works only while the photograph can be painted.
    """

    edits = True

    def hover(self, point: QPointF | None) -> None:
        """The pointer is here, or has left the canvas."""
        pass

    def press(self, point: QPointF) -> None:
        """The left button has gone down."""
        self.drag(point)

    def drag(self, point: QPointF) -> None:
        """The pointer has moved with the button down."""
        pass

    def release(self) -> None:
        """The button has come up, or the stroke must end now."""
        pass

    def put_away(self) -> None:
        """Take whatever it shows off the canvas, since another tool has been chosen."""
        self.hover(None)


class Canvas(Pane):
    """The left button works the tool, any other pans, and the wheel zooms."""

    drawn = Signal()
    hovered = Signal(object)
    pressed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.tool = self.eraser = Tool()
        self.look, self.bare, self.pressure = View.COLOUR, False, 1.0
        self.overlay_style = Style()
        self.show_mask = self.show_marks = True
        self.by_size = False
        self.view.disableAutoRange()
        self.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)  # it is drawn 1 to 1
        self.setCursor(Qt.CursorShape.CrossCursor)
        self._backdrop = np.empty(0)
        self._backdrop_key: object = None
        self._pointer: QPointF | None = None
        self._erasing = False
        self._panning_from: QPointF | None = None
        self._working: Tool | None = None
        self._fitted = True
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._draw)
        self.view.sigTransformChanged.connect(self.redraw)
        self.view.sigResized.connect(self._keep_fitted)
        self.view.sigRangeChangedManually.connect(self._unfit)
        session.sheet_changed.connect(self.redraw)
        session.measured.connect(self.redraw)
        session.photo_leaving.connect(self.finish_stroke)
        session.photo_changed.connect(self.fit)

    def fit(self) -> None:
        """Show the whole photograph, and go on doing so as the window is resized."""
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
        """Draw again soon. Several requests in a row cost one drawing."""
        self._soon.start()

    @property
    def busy(self) -> bool:
        """Whether a drawing is due."""
        return self._soon.isActive()

    def _draw(self) -> None:
        sheet, seen = self.session.sheet, self.view.viewRect()
        ratio = self.devicePixelRatioF()
        shape = round(self.view.height() * ratio), round(self.view.width() * ratio)
        if sheet is None or min(shape) < 2:
            self.notice = "" if self.session.photo else NO_PHOTOGRAPHS
            self.draw(None)
            return
        viewport = Viewport(seen.top(), seen.left(), seen.width() / shape[1], shape)
        outlines = self._outlines(sheet, viewport) if self.show_mask and not self.bare else []
        style = replace(self.overlay_style, line_px=round(ratio))
        marks, locked = self._marks(sheet, viewport, style)
        backdrop = self._backdrop_for(sheet, viewport)
        picture = draw_lesions(backdrop, outlines, marks, style, self.brush_colour)
        if locked is not None:
            draw_lock(picture, locked, style)
        self.draw(picture)
        self.picture.setRect(seen.left(), seen.top(), seen.width(), shape[0] * viewport.step)
        self.drawn.emit()

    @property
    def brush_colour(self) -> Colour:
        return brush_colour(self.session.lesion, self.session.colours[self.session.lesion])

    def _outlines(self, sheet: Sheet, viewport: Viewport) -> list[tuple[np.ndarray, Colour]]:
        """Those of every lesion being graded, with the chosen one on top."""
        outlines = []
        for layer in sorted(sheet.graded, key=lambda layer: layer is sheet.chosen):
            if (mask := layer.mask(viewport.labels)) is None:
                continue
            colour = outline_colour(
                layer.lesion, self.session.colours[layer.lesion], layer.approved
            )
            if layer.numbers is not None:
                numbers = viewport.labels(layer.numbers)
                mask = parted(mask, numbers)
                if self.by_size and layer.drusen and layer is sheet.chosen:
                    outlines += outlines_by_size(mask, numbers, layer.drusen, colour)
                    continue
            outlines.append((mask, colour))
        return outlines

    def _marks(
        self, sheet: Sheet, viewport: Viewport, style: Style
    ) -> tuple[np.ndarray | None, np.ndarray | None]:
        """The marks to tint, and the locked part, whose marks hold a prediction and are not tinted."""
        if self.bare or not self.show_marks:
            return None, None
        layer, marks = sheet.chosen, viewport.labels(sheet.marks)
        if layer.here_only is not None:
            marks = striped(marks, viewport.labels(layer.here_only), style.line_px)
        if layer.locked is None:
            return marks, None
        locked = viewport.labels(layer.locked)
        return marks * ~locked, locked

    def _backdrop_for(self, sheet: Sheet, viewport: Viewport) -> np.ndarray:
        """Kept until the view moves, so that a stroke redraws only the overlay."""
        doubted = sheet.prediction if self.look is View.UNCERTAINTY else None
        if self._backdrop_key != (key := (viewport, sheet, self.look, doubted)):
            self._backdrop_key = key
            self._backdrop = apply_view(
                self.look,
                viewport.picture(sheet.tiers, theme.CANVAS),
                lambda: viewport.plane(sheet.background, sheet.field),
                lambda: (
                    viewport.plane(doubted.uncertainty(), sheet.field)
                    if doubted
                    else np.zeros(viewport.shape, np.float32)
                ),
            )
        return self._backdrop

    @property
    def screen_px(self) -> float:
        """One pixel of the screen, in the photograph's."""
        return float(self.view.viewRect().width() / max(self.view.width(), 1))

    def look_at(self, box: QRectF) -> None:
        """Zoom to a part of the photograph."""
        if not box.isEmpty():
            self._unfit()
            self.view.setRange(box, padding=0.02)

    def use(self, tool: Tool) -> None:
        """Give the left button to another tool."""
        self.finish_stroke()
        self.tool.put_away()
        self.tool = tool
        self.hover_again()

    def hover_again(self) -> None:
        """Redraw whatever follows the pointer, though it has not moved."""
        self.tool.hover(self._pointer)
        self.hovered.emit(self._pointer)

    @property
    def working(self) -> bool:
        """Whether a stroke is under way."""
        return self._working is not None

    def finish_stroke(self) -> None:
        """End the stroke that is under way, which stores it."""
        working, self._working = self._working, None
        if working:
            working.release()

    def _point(self, event: QMouseEvent) -> QPointF:
        point: QPointF = self.view.mapSceneToView(
            self.viewportTransform().inverted()[0].map(event.position())
        )
        return point

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QTabletEvent):
            touching = event.type() != QEvent.Type.TabletRelease and event.pressure() > 0
            self.pressure = event.pressure() if touching else 1.0
            self._erasing = touching and event.pointerType() == QPointingDevice.PointerType.Eraser
            event.ignore()  # Qt then repeats it as a mouse event
            return False
        return super().viewportEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.pressed.emit()
        tool = self.eraser if self._erasing else self.tool
        if event.button() != Qt.MouseButton.LeftButton:
            self._panning_from = self._point(event)
        elif self.session.can_paint or (self.session.sheet and not tool.edits):
            self.finish_stroke()
            self._working = tool
            self._working.press(self._point(event))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._panning_from is not None:
            self._unfit()
            self.view.translateBy(self._panning_from - self._point(event))
        self._pointer = self._point(event)
        self.hover_again()
        if self._working:
            self._working.drag(self._pointer)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.finish_stroke()
        else:
            self._panning_from = None

    def leaveEvent(self, event: QEvent) -> None:
        self._pointer = None
        self.hover_again()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and not event.isAutoRepeat():
            self.bare = event.type() == QEvent.Type.KeyPress
            self.redraw()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        self.keyPressEvent(event)

    def focusOutEvent(self, event: QEvent) -> None:
        self.bare = False
        self.redraw()
