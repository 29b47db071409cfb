"""An eye's growth in words and table cells, for the Visits tab and the report alike."""

from typing import NamedTuple

from drusenstudio.analysis.progression import Entry, Progression
from drusenstudio.grading.result import status
from drusenstudio.grading.timeline import safe_label
from drusenstudio.grading.visits import GRID, PARTS, Growth

VISIT_HEADINGS = "Visit", "Day", "Area, mm²", "Change", "Per year", "New", "Vanished", "Grading"
SUBFIELD_HEADINGS = "Subfield", "Before, mm²", "Now, mm²", "Change", "Per year"
_NONE = "–"


class Point(NamedTuple):
    """One visit on the chart of area against time. `label` goes under it."""

    time: int
    area_mm2: float
    label: str


def curve(progression: Progression) -> list[Point]:
    """A point for each compared visit: at its day, or at its place in order if a day is missing."""
    compared = progression.compared
    timed = all(entry.when.day is not None for entry in compared)
    points = []
    for entry in compared:
        time = (entry.when.day or 0) if timed else entry.when.order
        label = f"day {time}" if timed else f"no. {time}"
        points.append(Point(time, entry.visit.area_mm2 or 0.0, label))
    return points


def _area(mm2: float | None) -> str:
    return _NONE if mm2 is None else f"{mm2:.3f}"


def _change(mm2: float | None) -> str:
    return _NONE if mm2 is None else f"{mm2:+z.3f}"


def _growth_cells(growth: Growth | None, part: str) -> list[str]:
    if growth is None:
        return [_NONE, _NONE]
    return [_change(growth.change_mm2.get(part)), _change(growth.per_year(part))]


def visit_name(entry: Entry, identified: bool = True) -> str:
    """A visit's label and date, or else its file's name. De-identified, only a safe label."""
    row = entry.listed
    if not identified:
        return safe_label(row.visit) or f"no. {entry.when.order}"
    return " · ".join(filter(None, (row.visit, row.date))) or row.photo.name


def visit_rows(progression: Progression, identified: bool = True) -> list[list[str]]:
    """A row for each of the eye's photographs, under VISIT_HEADINGS."""
    rows = []
    for entry in progression.entries:
        visit = entry.visit
        whose = f"approved by {entry.grader}" if visit.approved else status(approved=False)
        day, new, vanished = (
            _NONE if x is None else str(x) for x in (entry.when.day, *visit.counts)
        )
        rows.append(
            [
                visit_name(entry, identified),
                day,
                _area(visit.area_mm2),
                *_growth_cells(visit.growth, GRID),
                new,
                vanished,
                visit.problem or whose,
            ]
        )
    return rows


def subfield_rows(entry: Entry, since_first: bool) -> list[list[str]]:
    """One visit against the one before it, or against the first, under SUBFIELD_HEADINGS."""
    visit, rows = entry.visit, []
    growth = visit.since_first if since_first else visit.growth
    for part in PARTS:
        now = visit.areas_mm2.get(part)
        before = None if growth is None or now is None else max(now - growth.change_mm2[part], 0)
        rows.append([part.capitalize(), _area(before), _area(now), *_growth_cells(growth, part)])
    return rows


def growth_notes(progression: Progression, identified: bool = True) -> list[str]:
    """Sentences on what the reader must know before trusting the figures. Often there are none."""
    compared = progression.compared
    notes = [
        f"At visit {visit_name(entry, identified)}, {entry.grid_note}."
        for entry in compared
        if entry.grid_note
    ]
    if notes:
        notes.append("The figures here use the eye's grid and scale at every visit.")
    notes += [
        f"At visit {visit_name(entry, identified)}, the graders disagree, and it is not yet settled."
        for entry in compared
        if entry.disputed
    ]
    if caveat := progression.comparison.geometry.scale_caveat:
        notes.append(f"For this eye, {caveat}.")
    if len(compared) > 1:
        if not compared[0].when.order_known:
            notes.append("The order of the visits is not known: enter their dates or numbers.")
        elif any(entry.when.day is None for entry in compared):
            notes.append(
                "Growth per year needs dates, or labels such as “month 6”, for both visits."
            )
        elif compared[0].when.day_from == "labels":
            notes.append("The days are those that the labels plan, since dates are missing.")
    return notes
