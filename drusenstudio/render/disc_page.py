"""The report's page on the optic disc and the risk of glaucoma."""

from dataclasses import dataclass
from datetime import date
from typing import Self

import numpy as np
from PySide6.QtCore import QRectF

from drusenstudio.analysis.discs import DiscInContext
from drusenstudio.glaucoma.model import GlaucomaModel
from drusenstudio.glaucoma.readings import Reading
from drusenstudio.render import glaucoma
from drusenstudio.render.page import GAP, HEIGHT, INK, MUTED, PICTURE, WARNING, WIDTH, Page

_MOST_VISITS = 8


@dataclass(frozen=True, eq=False)
class DiscPage:
    """What the glaucoma page of a report shows.

    `pictures` has the disc without and with its outlines, or nothing if none was found.
    Unless it is `dated`, visits are given as days from the first.
    """

    context: DiscInContext
    reading: Reading
    model: GlaucomaModel
    pictures: list[np.ndarray]
    dated: bool

    @classmethod
    def of(
        cls,
        context: DiscInContext,
        reading: Reading,
        model: GlaucomaModel,
        pixels: np.ndarray,
        dated: bool,
    ) -> Self:
        outlines = context.disc.finding.outlines
        pictures = glaucoma.close_ups(pixels, outlines, 2 * PICTURE) if outlines else []
        return cls(context, reading, model, pictures, dated)


def draw_disc_page(page: Page, heading: dict[str, str], shown: DiscPage) -> None:
    """Draw it on a new page, with the values of `heading` at the top right."""
    disc, model, y = shown.context.disc, shown.model, 70
    page.room_for(HEIGHT, HEIGHT)
    eye = f"{disc.listed.eye} eye" if disc.listed.eye else "side unknown"
    page.text((0, 0, 480, 44), f"Glaucoma: {eye}", 32, bold=True)
    page.text((480, 8, 560, 50), " · ".join(heading.values()), 14, MUTED, right=True)
    if shown.pictures:
        for x, picture in zip((0, PICTURE + GAP), shown.pictures, strict=True):
            page.image(QRectF(x, y, PICTURE, PICTURE), picture)
        key = "The disc is outlined in blue, and the cup in green."
        page.text((0, y + PICTURE + 6, WIDTH, 22), key, 14, MUTED, right=True)
        y += PICTURE + 2 * GAP
    page.text((0, y, WIDTH, 36), glaucoma.risk_in_words(disc.finding), 26, bold=True)
    explanation = glaucoma.risk_explained(disc.finding, model)
    page.text((0, y + 42, WIDTH, 70), explanation, colour=WARNING if disc.finding.withheld else INK)
    y += 125
    reading = {"Reading": glaucoma.reading_in_words(shown.reading) or "not read by this grader"}
    for title, lines in (
        ("Disc", reading | glaucoma.measures_in_words(shown.context)),
        ("Vertical ratio across visits", _visits(shown)),
    ):
        if lines:
            page.text((0, y, WIDTH, 28), title, 20, bold=True)
            page.pairs(0, y + 36, WIDTH, lines)
            y += 36 + 28 * len(lines) + GAP
    notes = (
        "I, S, N and T are the inferior, superior, nasal and temporal rim. "
        f"{model} {glaucoma.interval_explained(model)}"
    )
    page.text((0, HEIGHT - 110, WIDTH, 110), notes, 14, MUTED)


def _visits(shown: DiscPage) -> dict[str, str]:
    """The ratios by visit: the first, and the latest that fit. It is empty for a single visit."""
    visits = shown.context.dated_ratios
    ratios: dict[str, list[str]] = {}
    for one in visits:
        since = date.fromisoformat(one.listed.date) - date.fromisoformat(visits[0].listed.date)
        undated = f"After {since.days} days" if since else "First"
        when = one.listed.date if shown.dated else undated
        mark = " (this photograph)" if one is shown.context.disc else ""
        ratios.setdefault(when, []).append(f"{one.finding.vertical_cdr:.2f}{mark}")
    rows = [(when, ", ".join(found)) for when, found in ratios.items()]
    if len(rows) < 2:
        return {}
    first, *later = rows
    return dict([first, *later[-(_MOST_VISITS - 1) :]])
