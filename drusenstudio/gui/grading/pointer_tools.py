"""What the left button does on the canvas."""

import math
from collections.abc import Callable

import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QColor, QGuiApplication, QPen
from PySide6.QtWidgets import QGraphicsEllipseItem, QGraphicsLineItem

from drusenstudio.grading.brush import Dab, brush_patch, lasso_patch
from drusenstudio.grading.outlining import accepted_at, rejected_at
from drusenstudio.grading.splitting import Edit, crosses_a_seam
from drusenstudio.gui.grading.canvas import Canvas, Tool
from drusenstudio.gui.grading.guides import Guides
from drusenstudio.labels import DRUSEN, Mark
from drusenstudio.render.overlay import LOCKED, MARK_COLOURS, PREDICTION

_LIGHTEST_TOUCH = 0.25  # of the brush's radius
_JOINER_PX = 5  # on the screen


def _pixel(point: QPointF) -> tuple[float, float]:
    return point.y() - 0.5, point.x() - 0.5


class Brush(Tool):
    """Shows the stroke as light vector segments, and turns it into pixels when it ends."""

    def __init__(self, canvas: Canvas, mark: Mark, radius_px: Callable[[], float]) -> None:
        self._canvas, self._session = canvas, canvas.session
        self._mark, self._radius_px = mark, radius_px
        self._path: list[Dab] = []
        self._segments: list[QGraphicsLineItem] = []
        self._cursor = QGraphicsEllipseItem()
        self._cursor.setZValue(20)
        self._cursor.hide()
        canvas.view.addItem(self._cursor, ignoreBounds=True)

    @property
    def _colour(self) -> QColor:
        colours = MARK_COLOURS | {Mark.LESION: self._canvas.brush_colour}
        return QColor(*colours.get(self._mark, (230, 230, 230)))

    def hover(self, point: QPointF | None) -> None:
        self._cursor.setVisible(point is not None and self._session.can_paint)
        if point is not None:
            radius = self._radius_px()
            line = Qt.PenStyle.DotLine if self._session.here_only else Qt.PenStyle.SolidLine
            self._cursor.setPen(pg.mkPen(self._colour.lighter(130), width=1.5, style=line))
            self._cursor.setRect(point.x() - radius, point.y() - radius, 2 * radius, 2 * radius)

    def drag(self, point: QPointF) -> None:
        radius = self._radius_px() * max(self._canvas.pressure, _LIGHTEST_TOUCH)
        self._path.append((point.y(), point.x(), radius))
        row, col, _ = self._path[max(len(self._path) - 2, 0)]
        segment = QGraphicsLineItem(
            QLineF(QPointF(col + 1e-3, row), point), self._canvas.view.childGroup
        )
        segment.setPen(QPen(self._colour, 2 * radius, c=Qt.PenCapStyle.RoundCap))
        segment.setZValue(10)
        self._segments.append(segment)

    def release(self) -> None:
        path, self._path = self._path, []
        while self._segments:
            self._canvas.scene().removeItem(self._segments.pop())
        if photo := self._session.photo:
            self._finish(path, photo.shape)

    def _finish(self, path: list[Dab], shape: tuple[int, int]) -> None:
        self._session.paint(*brush_patch(path, shape), self._mark)


class Lasso(Brush):
    """Marks all that it encloses as the lesion, or as background if Shift is held."""

    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas, Mark.LESION, lambda: canvas.screen_px)

    def _finish(self, path: list[Dab], shape: tuple[int, int]) -> None:
        shift = QGuiApplication.keyboardModifiers() & Qt.KeyboardModifier.ShiftModifier
        self._session.paint(*lasso_patch(path, shape), Mark.BACKGROUND if shift else Mark.LESION)


class Locker(Lasso):
    """Holds all that it encloses as it is on screen."""

    @property
    def _colour(self) -> QColor:
        return QColor(*LOCKED)

    def _finish(self, path: list[Dab], shape: tuple[int, int]) -> None:
        patch, origin = lasso_patch(path, shape)
        if patch.any():
            self._session.lock(patch, origin)
        else:
            self._session.tell("Draw around the part to lock.")


class Splitter(Brush):
    """Cuts touching lesions apart, with the thinnest line that leaves no corners touching.

    Drusen keep their area. Any other lesion has no count, and is parted by a line of background.
    """

    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas, Mark.BACKGROUND, lambda: max(canvas.screen_px, 1))

    def _finish(self, path: list[Dab], shape: tuple[int, int]) -> None:
        radius = max(0.8, max(shape) / 1700)
        patch, origin = brush_patch([(row, col, radius) for row, col, _ in path], shape)
        if self._session.lesion == DRUSEN:
            self._session.edit_split(patch, origin, Edit.CUT)
        else:
            self._session.paint(patch, origin, Mark.BACKGROUND)


class Joiner(Brush):
    """Counts as one the drusen whose dividing line it touches."""

    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas, Mark.LESION, self._reach_px)

    @property
    def _colour(self) -> QColor:
        return QColor(*PREDICTION)

    def _reach_px(self) -> float:
        sheet = self._session.sheet
        least = 3 * sheet.field.px_per_working_px if sheet else 1
        return max(_JOINER_PX * self._canvas.screen_px, least)

    def _finish(self, path: list[Dab], shape: tuple[int, int]) -> None:
        patch, origin = brush_patch(path, shape)
        numbers = self._session.sheet.chosen.numbers if self._session.sheet else None
        if numbers is not None and crosses_a_seam(numbers, (patch, origin)):
            self._session.edit_split(patch, origin, Edit.JOIN)
        else:
            self._session.tell("To join two drusen that touch, draw across the line between them.")


class Picker(Tool):
    """A click accepts the whole spot under it, or rejects the outline there."""

    def __init__(self, canvas: Canvas, mark: Mark) -> None:
        self._canvas, self._mark = canvas, mark

    def press(self, point: QPointF) -> None:
        session, sheet = self._canvas.session, self._canvas.session.sheet
        if sheet is None:
            return
        if (mask := sheet.mask()) is None:
            mask = sheet.marks == Mark.LESION.value
        accepting, screen_px = self._mark == Mark.LESION, self._canvas.screen_px
        photo, at, scale = sheet.tiers[0], _pixel(point), sheet.field.px_per_working_px
        if accepting:
            found = accepted_at(photo, mask, at, screen_px, scale, sheet.lesion)
        else:
            found = rejected_at(photo, mask, sheet.marks, at, 4 * screen_px, scale, sheet.lesion)
        if found is None:
            session.tell(
                "No distinct spot is there. Use the brush."
                if accepting
                else "Nothing is outlined there."
            )
        else:
            session.paint(*found, self._mark)


class LandmarkMover(Tool):
    """Places a missing landmark, the fovea first, or else drags the nearer one."""

    def __init__(self, canvas: Canvas, guides: Guides) -> None:
        self._session, self._guides = canvas.session, guides
        self._name, self._at = "fovea", (0.0, 0.0)

    def press(self, point: QPointF) -> None:
        if sheet := self._session.sheet:
            places = {"fovea": sheet.geometry.fovea, "disc": sheet.geometry.disc}
            reach_px = 0.05 * max(sheet.field.box_shape)
            distances = {
                name: math.dist(at, _pixel(point)) if at else reach_px
                for name, at in places.items()
            }
            self._name = min(distances, key=distances.__getitem__)
            self.drag(point)

    def drag(self, point: QPointF) -> None:
        self._at = _pixel(point)
        self._guides.preview(self._name, self._at)

    def release(self) -> None:
        self._session.change(
            lambda photo: self._session.study.describe(photo, **{self._name: self._at})
        )
