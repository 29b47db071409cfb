"""The PDF report of an eye: its drusen, its other lesions, then its disc. Qt must be running."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QBuffer, QMarginsF, QRectF, Qt
from PySide6.QtGui import QColor, QPageLayout, QPageSize, QPainter, QPdfWriter, QPen

from drusenstudio import __version__
from drusenstudio.grading.etdrs import LARGE_UM, MEDIUM_UM
from drusenstudio.grading.proposals import proposals
from drusenstudio.grading.result import NOT_GRADED, Answer, Result, SubjectScore
from drusenstudio.labels import DRUSEN, Mark
from drusenstudio.render.disc_page import DiscPage, draw_disc_page
from drusenstudio.render.glaucoma import risk_in_words
from drusenstudio.render.grid import draw_bulls_eye, grid_path
from drusenstudio.render.overlay import GRID, Colour, Style, draw_lesions, outline_colour
from drusenstudio.render.page import GAP, HEIGHT, INK, MUTED, PICTURE, WARNING, WIDTH, Page
from drusenstudio.render.wording import (
    ANSWERS,
    LATE_ANSWERS,
    TALLY_HEADINGS,
    capitalised,
    proposal_in_words,
    scale_in_words,
    sentence,
    stages,
    tally_columns,
    tally_rows,
    totals,
)

_LESION_BLOCK = 385


@dataclass(frozen=True, eq=False)
class Report:
    """`heading` names the photograph, subject, date and grader, as far as they may be shown.

    `result` is that of drusen. In `lesions`, None stands for a lesion that was not graded.
    """

    heading: dict[str, str]
    working_picture: np.ndarray
    answers: dict[str, Answer]
    result: Result
    score: SubjectScore
    lesions: dict[str, Result | None]
    colours: dict[str, Colour]
    disc: DiscPage

    def outline_colour(self, lesion: str) -> Colour:
        return outline_colour(lesion, self.colours[lesion], self.answers[lesion].approved)


class _Page(Page):
    def pictures(self, y: float, report: Report, lesions: list[str]) -> None:
        """The photograph as it is, and beside it with the grid and these lesions' outlines."""
        answer = next(iter(report.answers.values()))
        field, side = answer.field, PICTURE
        plain = report.working_picture * field.working_mask()[..., None]
        outlines = [
            (field.labels_to_working(report.answers[lesion].mask), report.outline_colour(lesion))
            for lesion in lesions
            if (result := report.lesions[lesion]) and result.gradable
        ]
        marks = field.labels_to_working(answer.ungradable) * np.uint8(Mark.CANNOT_GRADE)
        scale = side / max(field.box_shape)
        rows, cols = (length * scale for length in field.box_shape)
        for x, picture in (
            (0, plain),
            (side + GAP, draw_lesions(plain, outlines, marks, Style(line_px=2))),
        ):
            self.painter.fillRect(QRectF(x, y, side, side), Qt.GlobalColor.black)
            box = QRectF(x + (side - cols) / 2, y + (side - rows) / 2, cols, rows)
            self.image(box, picture)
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
                (0, y + 130, WIDTH, 60),
                f"No measurements. {sentence(result.withheld)}",
                22,
                WARNING,
            )
            return
        self.font(13)
        draw_bulls_eye(
            self.painter,
            QRectF(0, y, 330, 310),
            result.grid,
            result.geometry.nasal,
            INK,
            QColor("white"),
        )
        rows = [list(TALLY_HEADINGS), *tally_rows(result.grid)]
        edges = np.cumsum([345, 125, 75, 95, 75, 65, 80, 70, 110]).tolist()
        columns = tally_columns(result.lesion)
        for line, row in enumerate(rows):
            bold = line in (0, len(rows) - 1)
            if line % 2:
                self.painter.fillRect(
                    QRectF(edges[0] - 5, y + 28 * line - 5, edges[columns] - edges[0] + 10, 28),
                    QColor(243, 244, 246),
                )
            for column, cell in enumerate(row[:columns]):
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
        page = _Page(painter, writer)
        _draw_drusen(page, report)
        if len(report.lesions) > 1:
            _draw_other_lesions(page, report)
        draw_disc_page(page, report.heading, report.disc)
    finally:
        painter.end()
    return bytes(stored.data().data())


def _draw_drusen(page: _Page, report: Report) -> None:
    result, observed = report.result, report.result.observed
    eye = f"{result.geometry.eye} eye" if result.geometry.eye else "side unknown"
    page.text((0, 0, 640, 44), f"Drusen report: {eye}", 32, bold=True)
    status = "Approved grading" if result.approved else "UNAPPROVED PREDICTION"
    page.text(
        (640, 10, 400, 30),
        status,
        22,
        MUTED if result.approved else WARNING,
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
    page.pictures(186, report, [DRUSEN])
    graded = result.status if report.lesions[DRUSEN] else NOT_GRADED
    page.text((0, 716, WIDTH, 28), f"Drusen on the ETDRS grid ({graded})", 20, bold=True)
    if len(report.lesions) > 1:
        page.text((640, 720, 400, 24), "Other lesions are on the next page.", 14, MUTED, right=True)
    page.numbers(758, result)
    page.text((0, 1080, WIDTH, 28), "Totals and stage", 20, bold=True)
    page.pairs(0, 1116, 700, totals(result) | stages(result, report.score))
    entered = {
        "Pigment change": ANSWERS[observed.pigment],
        "Late AMD": LATE_ANSWERS[observed.late_amd],
        "Pseudodrusen": ANSWERS[observed.reticular],
        "Size class": observed.drusen_size or "as measured",
    }
    page.pairs(705, 1116, 335, entered)
    graded_lesions = {lesion: one for lesion, one in report.lesions.items() if one}
    if proposed := proposal_in_words(proposals(graded_lesions, observed)):
        words = f"{proposed} The grader has not confirmed this, so the stage leaves it out."
        page.text((705, 1230, 335, 90), words, 14, WARNING)
    page.text((0, 1298, WIDTH, 28), "Glaucoma", 20, bold=True)
    risk = risk_in_words(report.disc.context.disc.finding)
    page.text((0, 1334, WIDTH, 50), f"{risk}. The last page shows the disc.")
    page.text(
        (0, 1490, WIDTH, 50),
        f"Sizes are shortest diameters: small under {MEDIUM_UM:g} µm, large from {LARGE_UM:g} µm. "
        "N is nasal and T temporal. A range means that an input is unknown. "
        "For research use, not a diagnosis.",
        14,
        MUTED,
    )


def _draw_other_lesions(page: _Page, report: Report) -> None:
    """Every outline in one picture with its key, then the grid of each lesion that was graded."""
    y = page.room_for(HEIGHT, PICTURE)
    page.text((0, y, WIDTH, 44), "All lesions", 32, bold=True)
    page.text((300, y + 14, 740, 26), " · ".join(report.heading.values()), 14, MUTED, right=True)
    page.pictures(y + 56, report, list(report.lesions))
    y += 56 + PICTURE + GAP
    for lesion, result in report.lesions.items():
        y = page.room_for(y, 28)
        words = f"{NOT_GRADED}, which does not mean absent"
        if result:
            page.painter.fillRect(QRectF(0, y, 20, 20), INK)
            page.painter.fillRect(QRectF(3, y + 3, 14, 14), QColor(*report.outline_colour(lesion)))
            words = f"{totals(result).get('Area', 'no measurements')} ({result.status})"
        page.text((32, y, 480, 26), capitalised(lesion))
        page.text((530, y, 510, 26), words, colour=INK if result and result.approved else WARNING)
        y += 28
    for lesion, result in report.lesions.items():
        if result and lesion != DRUSEN:
            y = page.room_for(y + GAP, _LESION_BLOCK - GAP)
            title = f"{capitalised(lesion)} on the ETDRS grid ({result.status})"
            page.text((0, y, WIDTH, 28), title, 20, bold=True)
            page.numbers(y + 42, result)
            y += _LESION_BLOCK - GAP
