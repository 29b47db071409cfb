"""The PDF report of an eye: its drusen, other lesions, growth and disc. Qt must be running."""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
from PySide6.QtCore import QBuffer, QMarginsF, QRectF, Qt
from PySide6.QtGui import QColor, QPageLayout, QPageSize, QPainter, QPdfWriter, QPen

from drusenstudio import __version__
from drusenstudio.analysis.progression import Progression
from drusenstudio.grading.etdrs import LARGE_UM, MEDIUM_UM
from drusenstudio.grading.proposals import proposals
from drusenstudio.grading.questions import BUILT_IN_BY_NAME, Question
from drusenstudio.grading.result import NOT_GRADED, Answer, Result, SubjectScore
from drusenstudio.labels import DRUSEN, Mark
from drusenstudio.render.disc_page import DiscPage, draw_disc_page
from drusenstudio.render.glaucoma import risk_in_words
from drusenstudio.render.grid import draw_bulls_eye, grid_path
from drusenstudio.render.growth_page import draw_growth
from drusenstudio.render.overlay import GRID, Colour, Style, draw_lesions, outline_colour
from drusenstudio.render.page import GAP, HEIGHT, INK, MUTED, PICTURE, WARNING, WIDTH, Page
from drusenstudio.render.wording import (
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
_TALLY_WIDTHS = 130, 70, 95, 75, 65, 80, 70, 110
_WITH_THE_STAGE = "pigment", "late_amd", "reticular", "drusen_size", "drusen_type"
_REMARKS_AT, _SIGNATURE_AT = 1334, 1478


@dataclass(frozen=True, eq=False)
class Report:
    """All that a report shows.

    `heading` names the photograph, subject, visit and grader, as far as they may be shown.
    `result` is that of drusen. In `lesions`, None stands for a lesion that was not graded.
    `approved_at` is an ISO time, or "". `cautions` are what the reader must be warned of, and
    `questions` those whose answers may be shown. `growth` has each lesion that can be followed.
    """

    heading: dict[str, str]
    working_picture: np.ndarray
    answers: dict[str, Answer]
    result: Result
    score: SubjectScore
    lesions: dict[str, Result | None]
    colours: dict[str, Colour]
    disc: DiscPage
    approved_at: str
    cautions: list[str]
    questions: list[Question]
    growth: list[Progression]
    identified: bool

    def outline_colour(self, lesion: str) -> Colour:
        """The colour of a lesion's outlines, which tells whether they are approved."""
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
        """The bull's-eye chart and the table of subfields, or why there are none."""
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
        rows = tally_rows(result.grid)
        widths = _TALLY_WIDTHS[: tally_columns(result.lesion)]
        self.table(345, y, widths, TALLY_HEADINGS, rows, bold={len(rows) - 1})


def report_pdf(report: Report) -> bytes:
    """Draw a report on A4 pages, and return the file's content."""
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
        _draw_remarks(page, report)
        if len(report.lesions) > 1:
            _draw_other_lesions(page, report)
        heading, photo = " · ".join(report.heading.values()), report.disc.context.disc.listed.photo
        for progression in report.growth:
            draw_growth(page, heading, progression, photo, report.identified)
        draw_disc_page(page, report.heading, report.disc)
    finally:
        painter.end()
    return bytes(stored.data().data())


def _draw_drusen(page: _Page, report: Report) -> None:
    result = report.result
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
    page.pairs(0, 62, 430, report.heading)
    method = {
        "Approved": _time_in_words(report.approved_at) if result.approved else "not yet",
        "Scale": scale_in_words(result.geometry),
        "Model": result.model,
        "Program": f"DrusenStudio {__version__}",
    }
    page.pairs(440, 62, 600, method)
    page.pictures(186, report, [DRUSEN])
    graded = result.status if report.lesions[DRUSEN] else NOT_GRADED
    page.text((0, 716, WIDTH, 28), f"Drusen on the ETDRS grid ({graded})", 20, bold=True)
    if len(report.lesions) > 1:
        page.text((640, 720, 400, 24), "Other lesions are on a later page.", 14, MUTED, right=True)
    page.numbers(758, result)
    page.text((0, 1080, WIDTH, 28), "Totals and stage", 20, bold=True)
    page.pairs(0, 1116, 700, totals(result) | stages(result, report.score))
    asked = (BUILT_IN_BY_NAME[name] for name in _WITH_THE_STAGE)
    page.text((705, 1080, 335, 28), "The grader's answers", 20, bold=True)
    page.pairs(705, 1116, 335, {x.label: x.in_words(result.observed.get(x.name)) for x in asked})
    risk = risk_in_words(report.disc.context.disc.finding)
    page.pairs(0, 1298, WIDTH, {"Glaucoma": f"{risk}. The last page shows the disc."})
    if result.approved:
        for x, width, name in ((0, 620, "Signature"), (660, 380, "Date")):
            page.painter.fillRect(QRectF(x, _SIGNATURE_AT, width, 1), INK)
            page.text((x, _SIGNATURE_AT + 4, width, 22), name, 14, MUTED)
    page.text(
        (0, HEIGHT - 40, WIDTH, 40),
        f"Sizes are shortest diameters: small under {MEDIUM_UM:g} µm, large from {LARGE_UM:g} µm. "
        "N is nasal and T temporal. A range means that an input is unknown. "
        "For research use, not a diagnosis.",
        14,
        MUTED,
    )


def _time_in_words(iso_time: str) -> str:
    return f"{datetime.fromisoformat(iso_time).astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def _remarks(report: Report) -> list[tuple[str, QColor]]:
    """The warnings, then the answers that have no place of their own, each with its colour."""
    observed, warnings = report.result.observed, list(map(sentence, report.cautions))
    graded = {lesion: one for lesion, one in report.lesions.items() if one}
    if proposed := proposal_in_words(proposals(graded, observed)):
        warnings.append(
            f"{proposed} The grader has not confirmed this, so the stage leaves it out."
        )
    if observed.query:
        warnings.append("The grader has raised a query.")
    answers = [
        f"{question.label}: {question.in_words(value)}"
        for question in report.questions
        if (question.own or question.free_text)
        and (value := observed.get(question.name)) is not None
    ]
    return [(words, WARNING) for words in warnings] + [(words, INK) for words in answers]


def _draw_remarks(page: _Page, report: Report) -> None:
    """Write them above the signature, or on a page of their own if they do not fit there."""
    remarks, y = _remarks(report), float(_REMARKS_AT)
    if y + sum(page.height_of(words, WIDTH, 15) + 6 for words, _ in remarks) > _SIGNATURE_AT - 40:
        page.paragraph(y, "Read the remarks on the next page.", 17, WARNING)
        y = page.room_for(HEIGHT, HEIGHT)
        page.text((0, y, 300, 44), "Remarks", 32, bold=True)
        page.text(
            (300, y + 14, 740, 26), " · ".join(report.heading.values()), 14, MUTED, right=True
        )
        y += 64
    for words, colour in remarks:
        y = page.paragraph(y, words, 15, colour)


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
