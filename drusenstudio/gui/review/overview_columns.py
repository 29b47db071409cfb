"""The columns of the Overview tab's table, in words."""

from drusenstudio.analysis.overview import Entry, Status
from drusenstudio.gui import theme
from drusenstudio.gui.widgets.rows import Column
from drusenstudio.render.wording import stage_in_words

STATUS_COLOURS = {
    Status.DISPUTED: theme.WARNING,
    Status.QUERIED: theme.WARNING,
    Status.NOT_MEASURED: theme.WARNING,
    Status.UNGRADABLE: theme.MUTED,
    Status.AGREED: theme.GOOD,
    Status.SETTLED: theme.GOOD,
}


def _area_mm2(entry: Entry) -> float | None:
    return entry.grading.area_mm2 if entry.grading else None


def _area_text(entry: Entry) -> str:
    return "" if (area := _area_mm2(entry)) is None else f"{area:.2f}"


def _status_colour(entry: Entry) -> str | None:
    return STATUS_COLOURS.get(entry.statuses[0]) if entry.statuses else None


def _remarks(entry: Entry) -> str:
    """What the readers differ on, and their queries, on one line."""
    remarks = [
        f"{grader}: {text or 'a query with no comment'}" for grader, text in entry.queries.items()
    ]
    if disagreement := entry.readings.disagreement:
        remarks.insert(0, f"Differ on {', '.join(disagreement.about)}")
    return " ".join("; ".join(remarks).split())


COLUMNS: list[Column[Entry]] = [
    Column("Photograph", lambda entry: entry.listed.title),
    Column("Subject", lambda entry: entry.listed.subject),
    Column("Eye", lambda entry: entry.listed.eye),
    Column("Visit", lambda entry: entry.listed.visit),
    Column("Date", lambda entry: entry.listed.date),
    Column("Status", lambda entry: ", ".join(entry.statuses).capitalize(), colour=_status_colour),
    Column(
        "Stage",
        lambda entry: stage_in_words(entry.stage) if entry.stage else "",
        key=lambda entry: (entry.stage.low, entry.stage.high) if entry.stage else (-1, -1),
    ),
    Column(
        "Drusen, mm²",
        _area_text,
        key=lambda entry: -1.0 if (area := _area_mm2(entry)) is None else area,
    ),
    Column("Approved by", lambda entry: ", ".join(entry.readings.approved)),
    Column("Waiting for", lambda entry: ", ".join(entry.awaited)),
    Column("Remarks", _remarks),
]
HIDDEN_WHILE_EMPTY = "Subject", "Visit", "Date", "Waiting for"
