"""The report's section on how a lesion has changed across an eye's visits."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPen

from drusenstudio.analysis.progression import Entry, Progression
from drusenstudio.render import growth
from drusenstudio.render.page import GAP, HEIGHT, INK, MUTED, ROW, WARNING, WIDTH, Page
from drusenstudio.render.wording import capitalised
from drusenstudio.study import Photo

_VISIT_WIDTHS = 250, 70, 110, 90, 95, 60, 100, 265
_SUBFIELD_WIDTHS = 125, 110, 90, 80, 85
_CHART_HEIGHT = 260
_ACCENT = QColor(30, 100, 190)


def draw_growth(
    page: Page, heading: str, progression: Progression, photo: Photo, identified: bool
) -> None:
    """Start a page with every visit's area, then the growth by subfield up to `photo`'s visit."""
    y = page.room_for(HEIGHT, HEIGHT)
    page.text((0, y, 560, 44), f"{capitalised(progression.choice.lesion)} over time", 32, bold=True)
    page.text((560, y + 8, 480, 50), heading, 14, MUTED, right=True)
    y = page.paragraph(
        y + 64,
        f"The visits are aligned on their vessels, and measured within the "
        f"{progression.comparison.shared_mm2:.1f} mm² of the grid that was seen at all of them. "
        "Change is in mm² since the visit before.",
        15,
        MUTED,
    )
    if notes := growth.growth_notes(progression, identified):
        y = page.paragraph(y, " ".join(notes), 15, WARNING)
    rows = growth.visit_rows(progression, identified)
    own = next(one for one in progression.entries if one.listed.photo == photo)
    bold = {progression.entries.index(own)}
    y = page.table(0, y + GAP, _VISIT_WIDTHS, growth.VISIT_HEADINGS, rows, bold, texts={0, 7})
    page.text((0, y, WIDTH, 22), "This photograph is in bold.", 14, MUTED, right=True)
    y = page.room_for(y + 2 * GAP, _CHART_HEIGHT + 2 * GAP)
    _chart(page, QRectF(70, y + 30, WIDTH - 140, _CHART_HEIGHT - 30), progression)
    # The first visit has nothing before it, so its report shows the growth up to the latest.
    shown = own if own.visit.growth else progression.compared[-1]
    _subfields(page, y + _CHART_HEIGHT + 3 * GAP, progression, shown, identified)


def _subfields(page: Page, y: float, found: Progression, entry: Entry, identified: bool) -> None:
    if entry.visit.earlier is None:
        return
    starts = [found.entries[entry.visit.earlier], found.compared[0]]
    y = page.room_for(y, 14 * ROW)
    page.text((0, y, WIDTH, 28), "Growth by subfield", 20, bold=True)
    for place, start in enumerate(dict.fromkeys(starts)):
        x, names = place * 550, [growth.visit_name(one, identified) for one in (start, entry)]
        page.line((x, y + 36, 490, 24), "From visit {} to visit {}".format(*names), 15, MUTED)
        rows = growth.subfield_rows(entry, since_first=place == 1)
        page.table(x, y + 72, _SUBFIELD_WIDTHS, growth.SUBFIELD_HEADINGS, rows, bold={0})


def _chart(page: Page, box: QRectF, progression: Progression) -> None:
    """The area against time, from zero up. Unapproved visits are amber."""
    compared, points = progression.compared, growth.curve(progression)
    first, last = min(one.time for one in points), max(one.time for one in points)
    top = 1.15 * max(0.01, *(one.area_mm2 for one in points))
    places = [
        QPointF(
            box.left() + box.width() * (0.05 + 0.9 * (one.time - first) / max(last - first, 1)),
            box.bottom() - box.height() * one.area_mm2 / top,
        )
        for one in points
    ]
    painter = page.painter
    page.text((0, box.top() - 30, 300, 22), "Area, mm²", 14, MUTED)
    for share in (0, 0.5, 1):
        y = box.bottom() - share * box.height()
        page.text((0, y - 9, box.left() - 10, 22), f"{share * top:.2f}", 14, MUTED, right=True)
        painter.setPen(QPen(QColor(215, 218, 223) if share else INK, 1))
        painter.drawLine(QPointF(box.left(), y), QPointF(box.right(), y))
    painter.setPen(QPen(_ACCENT, 2.5))
    painter.drawPolyline(places)
    labelled_up_to = 0.0
    for entry, point, place in zip(compared, points, places, strict=True):
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(_ACCENT if entry.visit.approved else WARNING)
        painter.drawEllipse(place, 6, 6)
        if place.x() - 25 > labelled_up_to:  # a label that would run into the last is left out
            page.text((place.x() - 25, box.bottom() + 8, 90, 22), point.label, 14, MUTED)
            labelled_up_to = place.x() + 50
