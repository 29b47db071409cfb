"""A page of a PDF report, to write and draw on. It is measured in units of 1/144 inch."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QImage, QPainter, QPdfWriter

WIDTH, HEIGHT, GAP, PICTURE = 1040, 1550, 20, 510
INK, MUTED, WARNING = QColor(20, 22, 26), QColor(95, 100, 110), QColor(176, 74, 0)


class Page:
    def __init__(self, painter: QPainter, writer: QPdfWriter) -> None:
        self.painter, self._writer = painter, writer

    def room_for(self, y: float, height: float) -> float:
        """Where something of this height can start: at `y`, or else at the top of a new page."""
        if y + height <= HEIGHT:
            return y
        self._writer.newPage()
        return 0

    def text(
        self,
        box: tuple[float, ...],
        words: str,
        size: int = 17,
        colour: QColor = INK,
        bold: bool = False,
        right: bool = False,
    ) -> None:
        """Always plain text, wrapped and clipped to (x, y, width, height)."""
        self.font(size, bold)
        self.painter.setPen(colour)
        side = Qt.AlignmentFlag.AlignRight if right else Qt.AlignmentFlag.AlignLeft
        self.painter.drawText(QRectF(*box), side | Qt.TextFlag.TextWordWrap, words)

    def font(self, size: int, bold: bool = False) -> None:
        font = QFont()
        font.setPixelSize(size)
        font.setBold(bold)
        self.painter.setFont(font)

    def pairs(self, x: float, y: float, width: float, lines: dict[str, str]) -> None:
        for row, (name, value) in enumerate(lines.items()):
            self.text((x, y + 28 * row, 150, 26), name, colour=MUTED)
            shown = self.painter.fontMetrics().elidedText(
                value, Qt.TextElideMode.ElideMiddle, int(width) - 155
            )
            self.text((x + 150, y + 28 * row, width - 150, 26), shown)

    def image(self, box: QRectF, picture: np.ndarray) -> None:
        """Draw contiguous RGB (rows, cols, 3)."""
        rows, cols, _ = picture.shape
        image = QImage(picture.data, cols, rows, picture.strides[0], QImage.Format.Format_RGB888)
        self.painter.setBrush(INK)  # in a PDF, a picture takes the opacity of the last brush
        self.painter.drawImage(box, image.copy())
