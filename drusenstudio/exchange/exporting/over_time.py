"""The tables that follow eyes and subjects from visit to visit."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from drusenstudio.analysis.progression import Entry, Progression
from drusenstudio.exchange.exporting.dataset import Dataset
from drusenstudio.exchange.exporting.measurements import PHOTO_COLUMNS, SCORE_COLUMNS, score_row
from drusenstudio.exchange.exporting.readings import (
    GRADING_COLUMNS,
    VISIT_COLUMNS,
    unsettled_cell,
    visit_row,
)
from drusenstudio.grading.result import NOT_GRADED, SubjectScore, status
from drusenstudio.grading.staging import STAGES, Range
from drusenstudio.grading.visits import GRID, PARTS
from drusenstudio.labels import DRUSEN
from drusenstudio.names import subject_key
from drusenstudio.parallel import Progress, ahead
from drusenstudio.render.wording import ANSWERS
from drusenstudio.study import Listing, Photo
from drusenstudio.tables import Row, heading

_SIDES = "right", "left"
_PREFIXES = {part: "grid" if part == GRID else heading(part) for part in PARTS}
_BY_PART = {
    "area_mm2": "Area in the {}, within the part seen at every visit",
    "change_mm2": "Change in the {} since the previous visit",
    "growth_mm2_per_year": "Change in the {} since the previous visit, per year",
}
_OF_ANY_LESION = {
    "subject": GRADING_COLUMNS["subject"],
    "eye": PHOTO_COLUMNS["eye"],
    **VISIT_COLUMNS,
    "um_per_px": "The eye's one scale, in the pixels of the first photograph of the series",
    "series": "1, unless the eye's photographs form groups that do not align with each other",
    **{name: PHOTO_COLUMNS[name] for name in ("photo", "status", "withheld", "scale_caveat")},
    **{name: GRADING_COLUMNS[name] for name in ("grader", "unsettled")},
    "eye_caveat": "How the photograph's own grid, in measurements.csv, differs from the one used here",
    "shared_mm2": "The part of the grid that was seen at every visit of the series",
    "previous_visit": "The visit that this one is compared with",
    "days_since_previous": "Days since that visit. Under 28 give no growth per year.",
    "change_since_first_mm2": "Change in the whole grid since the first visit of the series",
    "growth_since_first_mm2_per_year": "That change, per year",
    **{
        f"{prefix}_{name}": meaning.format(part if part == GRID else f"{part} subfield")
        for part, prefix in _PREFIXES.items()
        for name, meaning in _BY_PART.items()
    },
}
PROGRESSION_COLUMNS = _OF_ANY_LESION | {
    "new_drusen": "Drusen with nothing at or beside their place at the previous visit",
    "vanished_drusen": "Drusen of the previous visit with nothing at or beside their place now",
}
LESION_PROGRESSION_COLUMNS = {
    "lesion": "A lesion other than drusen",
    **_OF_ANY_LESION,
    "new_lesions": "Patches with nothing at or beside their place at the previous visit",
    "vanished_lesions": "Patches of the previous visit with nothing at or beside their place now",
}
SUBJECT_COLUMNS = {
    "subject": GRADING_COLUMNS["subject"],
    **VISIT_COLUMNS,
    **{
        f"{side}_{name}": meaning
        for side in _SIDES
        for name, meaning in (
            (
                "stage",
                f"The {side} eye's Beckman stage; a range if it is unsure or photographs differ",
            ),
            ("stage_low", "The least stage that the inputs allow, from 0 (none) to 4 (late AMD)"),
            ("stage_high", "The greatest stage that they allow"),
        )
    },
    **SCORE_COLUMNS,
    "unsettled": "yes if graders disagree on a photograph of the visit and nobody has settled it",
    "unaligned": "yes if a photograph aligns with none of its eye's others, and so may be another eye",
}


class Outcome(NamedTuple):
    """What these tables need to know of a photograph that has gone out."""

    listed: Listing
    name: str
    subject: str
    eye: str
    stage: Range | None
    score: SubjectScore
    unsettled: bool


def subject_rows(dataset: Dataset, outcomes: Sequence[Outcome]) -> Iterator[Row]:
    """A row under SUBJECT_COLUMNS for each visit, from outcomes that are in order of subject."""
    subjects: dict[str, dict[int, list[Outcome]]] = {}
    for one in outcomes:
        if when := dataset.times.get(one.listed.photo):
            visits = subjects.setdefault(subject_key(one.listed.subject), {})
            visits.setdefault(when.order, []).append(one)
    for visits in subjects.values():
        for order in sorted(visits):
            yield _subject_row(dataset, visits[order])


def _subject_row(dataset: Dataset, visit: list[Outcome]) -> Row:
    first = min(visit, key=lambda one: dataset.times[one.listed.photo].day or 0)
    row = {"subject": first.subject, **visit_row(dataset, first.listed)}
    for side in _SIDES:
        if stages := [one.stage for one in visit if one.eye == side and one.stage]:
            stage = Range(min(one.low for one in stages), max(one.high for one in stages))
            row[f"{side}_stage"] = stage.named(STAGES)
            row[f"{side}_stage_low"], row[f"{side}_stage_high"] = stage.low, stage.high
    for one in visit:  # every approved photograph of a visit has the same score
        row.update(score_row(one.score))
    row["unsettled"] = unsettled_cell(dataset, any(one.unsettled for one in visit))
    row["unaligned"] = ANSWERS[any(dataset.is_unaligned(one.listed.photo) for one in visit)]
    return row


def _series(dataset: Dataset, outcomes: Sequence[Outcome]) -> list[tuple[Photo, int]]:
    """One photograph of each group that aligns, with the group's number within its eye.

    A photograph that aligns with none of its eye's others is in no series.
    """
    covered: set[int] = set()
    numbers: Counter[tuple[str, str]] = Counter()
    found = []
    for one in outcomes:
        photo = one.listed.photo
        if photo.id in covered or photo not in dataset.times:
            continue
        placement = dataset.study.library.placement(photo)
        covered.update(placement.moves)
        if placement.geometry.eye and not dataset.is_unaligned(photo):
            eye = subject_key(one.listed.subject), placement.geometry.eye
            numbers[eye] += 1
            found.append((photo, numbers[eye]))
    return found


def progression_rows(
    dataset: Dataset, outcomes: Sequence[Outcome], lesions: Sequence[str], progress: Progress | None
) -> Iterator[tuple[str, Row]]:
    """A lesion and its row, for each aligned visit that has gone out and each of these lesions."""
    by_photo = {one.listed.photo: one for one in outcomes}

    def rows_of(series: tuple[Photo, int]) -> list[tuple[str, Row]]:
        photo, number = series
        aligned = dataset.study.library.placement(photo).moves
        rows: list[tuple[str, Row]] = []
        for lesion in lesions:
            if (found := dataset.progression(photo, lesion)) is None:
                continue
            for entry in found.entries:
                if (
                    outcome := by_photo.get(entry.listed.photo)
                ) and entry.listed.photo.id in aligned:
                    row = _progression_row(dataset, found, entry, outcome)
                    rows.append((lesion, {**row, "series": number}))
        return rows

    for rows in ahead(rows_of, _series(dataset, outcomes), progress):
        yield from rows


def _progression_row(dataset: Dataset, found: Progression, entry: Entry, outcome: Outcome) -> Row:
    visit, comparison, lesion = entry.visit, found.comparison, found.choice.lesion
    row: dict[str, object] = {
        "subject": outcome.subject,
        "eye": entry.listed.eye or comparison.geometry.eye,
        **visit_row(dataset, outcome.listed),
        "um_per_px": comparison.um_per_px,
        "photo": outcome.name,
        "status": NOT_GRADED if visit.problem == NOT_GRADED else status(visit.approved),
        "withheld": visit.problem,
        "scale_caveat": comparison.geometry.scale_caveat,
        "grader": entry.grader,
        "unsettled": unsettled_cell(dataset, outcome.unsettled),
        "eye_caveat": entry.grid_note,
        "shared_mm2": None if visit.problem else comparison.shared_mm2,
    }
    counted = "drusen" if lesion == DRUSEN else "lesions"
    row[f"new_{counted}"], row[f"vanished_{counted}"] = visit.counts
    if lesion != DRUSEN:
        row["lesion"] = lesion
    for part, area in visit.areas_mm2.items():
        row[f"{_PREFIXES[part]}_area_mm2"] = area
    if visit.growth and visit.since_first and visit.earlier is not None:
        row["previous_visit"] = found.entries[visit.earlier].when.order
        row["days_since_previous"] = visit.growth.days
        row["change_since_first_mm2"] = visit.since_first.change_mm2[GRID]
        row["growth_since_first_mm2_per_year"] = visit.since_first.per_year()
        for part, change in visit.growth.change_mm2.items():
            row[f"{_PREFIXES[part]}_change_mm2"] = change
            row[f"{_PREFIXES[part]}_growth_mm2_per_year"] = visit.growth.per_year(part)
    return row
