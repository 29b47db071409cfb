"""A page of a PDF report, to write and draw on. It is measured in units of 1/144 inch."""

from collections.abc import Collection, Sequence

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QImage, QPainter, QPdfWriter

WIDTH, HEIGHT, GAP, PICTURE, ROW = 1040, 1550, 20, 510, 28
INK, MUTED, WARNING = QColor(20, 22, 26), QColor(95, 100, 110), QColor(176, 74, 0)
_SMALLEST = 13
_STRIPE = QColor(243, 244, 246)


class Page:
    """Writes text, tables and pictures, and starts a new page when one is full."""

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
        """Write plain text, wrapped and clipped to a box of (x, y, width, height)."""
        self.font(size, bold)
        self.painter.setPen(colour)
        side = Qt.AlignmentFlag.AlignRight if right else Qt.AlignmentFlag.AlignLeft
        self.painter.drawText(QRectF(*box), side | Qt.TextFlag.TextWordWrap, words)

    def font(self, size: int, bold: bool = False) -> None:
        font = QFont()
        font.setPixelSize(size)
        font.setBold(bold)
        self.painter.setFont(font)

    def line(
        self,
        box: tuple[float, ...],
        words: str,
        size: int = 17,
        colour: QColor = INK,
        bold: bool = False,
        right: bool = False,
    ) -> None:
        """Like `text`, on one line. Long text is set smaller, and then loses its middle."""
        self.font(size, bold)
        while size > _SMALLEST and self.painter.fontMetrics().horizontalAdvance(words) > box[2] - 5:
            size -= 1
            self.font(size, bold)
        metrics = self.painter.fontMetrics()
        shown = metrics.elidedText(words, Qt.TextElideMode.ElideMiddle, int(box[2]) - 5)
        self.text(box, shown, size, colour, bold, right)

    def height_of(self, words: str, width: float, size: int) -> float:
        """How tall some text is once it is wrapped."""
        self.font(size)
        box = QRectF(0, 0, width, HEIGHT)
        return self.painter.boundingRect(box, Qt.TextFlag.TextWordWrap, words).height()

    def paragraph(self, y: float, words: str, size: int = 17, colour: QColor = INK) -> float:
        """Write text across the page, on a new one if need be. Returns where the next can start."""
        height = self.height_of(words, WIDTH, size)
        y = self.room_for(y, height)
        self.text((0, y, WIDTH, height + 2), words, size, colour)
        return y + height + 6

    def pairs(self, x: float, y: float, width: float, lines: dict[str, str]) -> None:
        """Write names with their values beside them, one to a row."""
        for row, (name, value) in enumerate(lines.items()):
            self.text((x, y + ROW * row, 150, 26), name, colour=MUTED)
            self.line((x + 150, y + ROW * row, width - 150, 26), value)

    def table(
        self,
        x: float,
        y: float,
        widths: Sequence[float],
        headings: Sequence[str],
        rows: Sequence[Sequence[str]],
        bold: Collection[int] = (),
        texts: Collection[int] = (0,),
    ) -> float:
        """Write a striped table, which may run on to new pages. Returns where it ends.

        `bold` has the places of rows. `texts` has those of the columns that are not numbers, which
        are set to the left and wrap.
        """
        edges = np.cumsum([x, *widths]).tolist()
        indents = [20 if column and column in texts else 0 for column in range(len(widths))]
        for place, row in enumerate([headings, *rows], -1):
            tallest = max(self.height_of(row[x], widths[x] - indents[x], 14) for x in texts)
            height = max(ROW, tallest + 10)
            y = self.room_for(y, height)
            if place % 2 == 0:
                self.painter.fillRect(QRectF(x - 5, y - 5, sum(widths) + 10, height), _STRIPE)
            for column, cell in enumerate(row[: len(widths)]):
                indent = indents[column]
                box = edges[column] + indent, y, widths[column] - indent, height
                self.text(box, cell, 14, bold=place < 0 or place in bold, right=column not in texts)
            y += height
        return y

    def image(self, box: QRectF, picture: np.ndarray) -> None:
        """Draw contiguous RGB (rows, cols, 3)."""
        rows, cols, _ = picture.shape
        image = QImage(picture.data, cols, rows, picture.strides[0], QImage.Format.Format_RGB888)
        self.painter.setBrush(INK)  # in a PDF, a picture takes the opacity of the last brush
        self.painter.drawImage(box, image.copy())
