"""The optic disc, close up, with outlines that the grader can drag."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Signal

from drusenstudio.fundus.disc import Ellipse, Outlines
from drusenstudio.gui.widgets.pane import Pane
from drusenstudio.render.overlay import APPROVED, PREDICTION


class _Outline(pg.EllipseROI):
    def __init__(self, colour: tuple[int, int, int]) -> None:
        pen = pg.mkPen(colour, width=1.5)
        super().__init__((0, 0), (1, 1), pen=pen, handlePen=pen, rotatable=False)

    def _addHandles(self) -> None:
        for x, y in ((0.5, 0), (0.5, 1), (0, 0.5), (1, 0.5)):
            self.addScaleHandle((x, y), (1 - x, 1 - y))

    def take(self, ellipse: Ellipse) -> None:
        half = (
            complex(ellipse.width_px, ellipse.height_px)
            / 2
            * np.exp(1j * np.radians(ellipse.angle_deg))
        )
        corner = ellipse.col + 0.5 - half.real, ellipse.row + 0.5 - half.imag
        self.blockSignals(True)
        self.setState(
            {
                "pos": corner,
                "size": (ellipse.width_px, ellipse.height_px),
                "angle": ellipse.angle_deg,
            }
        )
        self.blockSignals(False)

    def ellipse(self) -> Ellipse:
        width, height = self.size()
        centre = self.mapToParent(QPointF(width / 2, height / 2))
        return Ellipse(centre.y() - 0.5, centre.x() - 0.5, height, width, self.angle())


class DiscView(Pane):
    corrected = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.disc, self.cup = _Outline(PREDICTION), _Outline(APPROVED)
        self.cup.setZValue(self.disc.zValue() + 1)

        for outline in (self.disc, self.cup):
            self.view.addItem(outline)
            outline.sigRegionChangeFinished.connect(
                lambda: self.corrected.emit(Outlines(self.disc.ellipse(), self.cup.ellipse()))
            )
        self.show_disc(None, None)

    def show_disc(self, pixels: np.ndarray | None, outlines: Outlines | None) -> None:
        """The view stays where it is while the photograph is the same."""
        shown = self.picture.image
        new = pixels is not None and (shown is None or not np.may_share_memory(shown, pixels))
        self.draw(pixels)
        for outline in (self.disc, self.cup):
            outline.setVisible(outlines is not None)
        if outlines:
            self.disc.take(outlines.disc)
            self.cup.take(outlines.cup)
        if new:
            self.view.autoRange(items=[self.picture])
            if outlines:
                disc, reach = outlines.disc, 2 * outlines.disc.radius_px
                self.view.setRange(QRectF(disc.col - reach, disc.row - reach, 2 * reach, 2 * reach))

    def in_view(self) -> Outlines:
        """A first guess in the middle of the view, for when no disc was found."""
        seen = self.view.viewRect()
        size = min(seen.width(), seen.height()) / 3
        disc, cup = (
            Ellipse(seen.center().y(), seen.center().x(), side, side) for side in (size, size / 2)
        )
        return Outlines(disc, cup)
