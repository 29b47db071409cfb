"""Draws the ETDRS grid: on a photograph, and as a bull's-eye chart."""

import math

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen

from drusenstudio.grading.etdrs import QUADRANTS, RADII_UM, Grid, Tally
from drusenstudio.grading.geometry import Geometry

_CHART_RADII = (0.23, 0.6, 1.0)  # not to scale, so that the centre has room for its number
_FULL_COLOUR_PERCENT = 30


def _lines(centre: QPointF, radii: list[float]) -> QPainterPath:
    path = QPainterPath()
    for radius in radii:
        path.addEllipse(centre, radius, radius)
    for x, y in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
        path.moveTo(centre + QPointF(x, y) * radii[0] / math.sqrt(2))
        path.lineTo(centre + QPointF(x, y) * radii[-1] / math.sqrt(2))
    return path


def grid_path(geometry: Geometry) -> QPainterPath:
    """In the photograph's pixels. Empty without a fovea and a scale."""
    if not (geometry.fovea and geometry.um_per_px):
        return QPainterPath()
    centre = QPointF(geometry.fovea[1] + 0.5, geometry.fovea[0] + 0.5)
    return _lines(centre, [radius / geometry.um_per_px for radius in RADII_UM])


def _caption(tally: Tally) -> str:
    if tally.percent is None:
        return "unseen"
    return f"{tally.percent:.1f}%" + (
        f"\n{tally.seen_percent:.0f}% seen" if tally.partly_seen else ""
    )


def draw_bulls_eye(
    painter: QPainter, box: QRectF, grid: Grid, nasal: int, ink: QColor, paper: QColor
) -> None:
    """The share of each subfield that a lesion covers, laid out as on the photograph."""
    line = painter.fontMetrics().height()
    centre, size = box.center(), min(box.width() - 2.4 * line, box.height() - 4) / 2
    radii = [size * share for share in _CHART_RADII]
    angles = dict(zip(QUADRANTS, (90, 90 - 90 * nasal, 270, 90 + 90 * nasal), strict=True))
    labels = {
        "N": QPointF(nasal * (size + 0.7 * line), 0),
        "T": QPointF(-nasal * (size + 0.7 * line), 0),
    }
    captions = [(offset, name) for name, offset in labels.items()]
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    for name, tally in reversed(grid.subfields.items()):  # from the outside in
        ring = ("centre", "inner", "outer").index(name.split()[0])
        angle, radius = angles.get(name.split()[-1], 0), radii[ring]
        strength = 0.8 * math.sqrt(min((tally.percent or 0) / _FULL_COLOUR_PERCENT, 1))
        tint = QColor(214, 132, 30, round(255 * strength))
        for colour in (paper, tint):
            painter.setBrush(colour)
            bounds = QRectF(centre.x() - radius, centre.y() - radius, 2 * radius, 2 * radius)
            painter.drawPie(bounds, 16 * (angle - 45), 16 * (90 if ring else 360))
        middle = (radius + radii[ring - 1]) / 2 if ring else 0
        captions.append(
            (
                QPointF(math.cos(math.radians(angle)), -math.sin(math.radians(angle))) * middle,
                _caption(tally),
            )
        )
    painter.strokePath(_lines(centre, radii), QPen(QColor(128, 132, 140), line / 14))
    painter.setPen(ink)
    for offset, text in captions:
        at = centre + offset
        painter.drawText(
            QRectF(at.x() - size, at.y() - size, 2 * size, 2 * size),
            Qt.AlignmentFlag.AlignCenter,
            text,
        )
