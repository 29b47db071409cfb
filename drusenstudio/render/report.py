"""The one-page PDF report of an eye. It needs a running Qt application."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QBuffer, QMarginsF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QImage, QPageLayout, QPageSize, QPainter, QPdfWriter, QPen

from drusenstudio import __version__
from drusenstudio.grading.etdrs import LARGE_UM, MEDIUM_UM
from drusenstudio.grading.result import Answer, Result, SubjectScore
from drusenstudio.labels import Mark
from drusenstudio.render.grid import draw_bulls_eye, grid_path
from drusenstudio.render.overlay import GRID, Style, draw_overlay
from drusenstudio.render.wording import (
    ANSWERS,
    TALLY_HEADINGS,
    scale_in_words,
    sentence,
    stages,
    tally_rows,
    totals,
)

_WIDTH, _GAP = 1040, 20  # the page is drawn in units of 1/144 inch
_INK, _MUTED, _WARNING = QColor(20, 22, 26), QColor(95, 100, 110), QColor(176, 74, 0)


@dataclass(frozen=True, eq=False)
class Report:
    """`heading` names the photograph, subject, date and grader, as far as they may be shown."""

    heading: dict[str, str]
    working_picture: np.ndarray
    answer: Answer
    result: Result
    score: SubjectScore
    glaucoma: str
    glaucoma_model: str


class _Page:
    def __init__(self, painter: QPainter) -> None:
        self.painter = painter

    def text(
        self,
        box: tuple[float, ...],
        words: str,
        size: int = 17,
        colour: QColor = _INK,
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
            self.text((x, y + 28 * row, 150, 26), name, colour=_MUTED)
            shown = self.painter.fontMetrics().elidedText(
                value, Qt.TextElideMode.ElideMiddle, int(width) - 155
            )
            self.text((x + 150, y + 28 * row, width - 150, 26), shown)

    def pictures(self, y: float, report: Report) -> None:
        answer, field, side = report.answer, report.answer.field, (_WIDTH - _GAP) / 2
        plain = report.working_picture * field.working_mask()[..., None]
        mask = field.labels_to_working(answer.mask) if report.result.gradable else None
        marks = field.labels_to_working(answer.ungradable) * np.uint8(Mark.CANNOT_GRADE)
        scale = side / max(field.box_shape)
        rows, cols = (length * scale for length in field.box_shape)
        for x, picture in (
            (0, plain),
            (side + _GAP, draw_overlay(plain, mask, marks, answer.approved, Style(line_px=2))),
        ):
            self.painter.fillRect(QRectF(x, y, side, side), Qt.GlobalColor.black)
            box = QRectF(x + (side - cols) / 2, y + (side - rows) / 2, cols, rows)
            image = QImage(
                picture.data,
                picture.shape[1],
                len(picture),
                picture.strides[0],
                QImage.Format.Format_RGB888,
            )
            self.painter.drawImage(box, image.copy())
        self.painter.save()
        self.painter.setClipRect(box)
        self.painter.translate(box.topLeft())
        self.painter.scale(scale, scale)
        self.painter.translate(-float(field.box[1].start), -float(field.box[0].start))
        self.painter.strokePath(grid_path(answer.geometry), QPen(QColor(*GRID), 1.3 / scale))
        self.painter.restore()

    def numbers(self, y: float, result: Result) -> None:
        if result.grid is None:
            self.text(
                (0, y + 130, _WIDTH, 60),
                f"No measurements. {sentence(result.withheld)}",
                22,
                _WARNING,
            )
            return
        self.font(13)
        draw_bulls_eye(
            self.painter,
            QRectF(0, y, 330, 310),
            result.grid,
            result.geometry.nasal,
            _INK,
            QColor("white"),
        )
        rows = [list(TALLY_HEADINGS), *tally_rows(result.grid)]
        edges = np.cumsum([345, 125, 75, 95, 75, 65, 80, 70, 110]).tolist()
        for line, row in enumerate(rows):
            bold = line in (0, len(rows) - 1)
            if line % 2:
                self.painter.fillRect(
                    QRectF(edges[0] - 5, y + 28 * line - 5, 705, 28), QColor(243, 244, 246)
                )
            for column, cell in enumerate(row):
                box = edges[column], y + 28 * line, edges[column + 1] - edges[column], 22
                self.text(box, cell, 14, bold=bold, right=column > 0)


def report_pdf(report: Report) -> bytes:
    stored = QBuffer()
    stored.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(stored)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF(37, 34, 37, 30), QPageLayout.Unit.Point)
    writer.setResolution(144)
    writer.setCreator(f"DrusenStudio {__version__}")
    painter = QPainter(writer)
    try:
        _draw(_Page(painter), report)
    finally:
        painter.end()
    return bytes(stored.data().data())


def _draw(page: _Page, report: Report) -> None:
    result, observed = report.result, report.result.observed
    eye = f"{result.geometry.eye} eye" if result.geometry.eye else "side unknown"
    page.text((0, 0, 640, 44), f"Drusen report: {eye}", 32, bold=True)
    status = "Approved grading" if result.approved else "UNAPPROVED PREDICTION"
    page.text(
        (640, 10, 400, 30),
        status,
        22,
        _MUTED if result.approved else _WARNING,
        bold=True,
        right=True,
    )
    page.pairs(0, 62, 510, report.heading)
    method = {
        "Scale": scale_in_words(result.geometry),
        "Model": result.model,
        "Program": f"DrusenStudio {__version__}",
    }
    page.pairs(530, 62, 510, method)
    page.pictures(186, report)
    page.text((0, 716, _WIDTH, 28), f"ETDRS grid ({result.status})", 20, bold=True)
    page.numbers(758, result)
    page.text((0, 1090, _WIDTH, 28), "Totals and stage", 20, bold=True)
    page.pairs(0, 1128, 720, totals(result) | stages(result, report.score))
    answers = {
        "Pigment change": observed.pigment,
        "Late AMD": observed.is_late,
        "Pseudodrusen": observed.reticular,
    }
    entered = {name: ANSWERS[answer] for name, answer in answers.items()}
    page.pairs(730, 1128, 320, entered | {"Size class": observed.drusen_size or "as measured"})
    page.text((0, 1290, _WIDTH, 28), "Glaucoma", 20, bold=True)
    page.text((0, 1328, _WIDTH, 50), report.glaucoma)
    page.text((0, 1384, _WIDTH, 80), report.glaucoma_model, 14, _MUTED)
    page.text(
        (0, 1490, _WIDTH, 50),
        f"Sizes are shortest diameters: small under {MEDIUM_UM:g} µm, large from {LARGE_UM:g} µm. "
        "N is nasal and T temporal. A range means that an input is unknown. "
        "For research use, not a diagnosis.",
        14,
        _MUTED,
    )
