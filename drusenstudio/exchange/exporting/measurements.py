"""The measurement tables' columns, each with its meaning."""

from collections.abc import Collection
from typing import NamedTuple

from drusenstudio.analysis.subjects import is_blank
from drusenstudio.exchange.exporting.dataset import Dataset, Item
from drusenstudio.grading.etdrs import LARGE_UM, MEDIUM_UM, OUTSIDE, SUBFIELDS
from drusenstudio.grading.result import NOT_GRADED, Result, SubjectScore, status
from drusenstudio.labels import DRUSEN
from drusenstudio.render.wording import ANSWERS, LATE_ANSWERS
from drusenstudio.tables import Row, heading

_TALLY = {
    "seen_percent": "Share of {} inside the field and not marked cannot grade",
    "area_mm2": "Drusen area in {}",
    "percent": "Drusen area as a share of the seen part of {}",
    "small": f"Drusen under {MEDIUM_UM:g} µm whose centre lies in {{}}",
    "medium": f"Drusen from {MEDIUM_UM:g} to under {LARGE_UM:g} µm whose centre lies in {{}}",
    "large": f"Drusen of {LARGE_UM:g} µm or more whose centre lies in {{}}",
    "largest_um": "Shortest diameter of the largest druse whose centre lies in {}",
}
_PARTS = {"grid": "the 6 mm grid", **{heading(name): f"the {name} subfield" for name in SUBFIELDS}}

PHOTO_COLUMNS = {
    "photo": "The photograph",
    "status": "approved by a grader, or unapproved: everything in the row then rests on a prediction",
    "model": "The model that was on screen, or imported, or none",
    "withheld": "Why the numbers are empty",
    "eye": "right or left",
    **{
        f"{name}_{axis}": f"The {name}'s centre in the upright photograph, counted from 0"
        for name in ("fovea", "disc")
        for axis in ("row", "col")
    },
    "um_per_px": "The scale",
    "scale_method": "entered, camera's scale, DICOM spacing, disc-to-fovea distance or field angle",
    "field_drusen_fraction": "Drusen as a share of the gradable camera field, from 0 to 1",
    "beckman_stage": "Empty until it is approved, and a range where an input is unknown",
    "pigment": "Pigment change, as the grader entered it: yes, no, questionable or unknown",
    "late_amd": "Late AMD of any kind, as the grader entered it",
    "reticular": "Reticular pseudodrusen, as the grader entered it",
    "drusen_size": "The grader's size class, where it overrides the measured one",
    **{
        f"{part}_{name}": meaning.format(where)
        for part, where in _PARTS.items()
        for name, meaning in _TALLY.items()
    },
    "late_amd_kind": f"One of: {'; '.join(LATE_ANSWERS.values())}",
    "scale_caveat": "What makes the scale less sure than usual; empty if nothing does",
}
SCORE_COLUMNS = {
    "areds_low": "The subject's AREDS Report 18 score at this visit: the least that the inputs allow",
    "areds_high": "The greatest that they allow",
    "areds_status": "approved wherever there is a score, since only approved gradings count",
    "areds_2024_low": "The least score on the 2024 scale (Report 42); empty if either eye is late",
    "areds_2024_high": "The greatest score on the 2024 scale",
    "five_year_risk_low_percent": "The least rate of late AMD on the 2024 scale; empty if an eye may be late",
    "five_year_risk_high_percent": "The greatest five-year rate",
}
_COVER = {
    "seen_percent": _TALLY["seen_percent"],
    "area_mm2": "The lesion's area in {}",
    "percent": "The lesion's area as a share of the seen part of {}",
}
LESION_COLUMNS = {
    "photo": PHOTO_COLUMNS["photo"],
    "lesion": "The lesion",
    "status": f"approved, unapproved, or {NOT_GRADED}, which does not mean that the lesion is absent",
    **{name: PHOTO_COLUMNS[name] for name in ("model", "withheld", "eye", "um_per_px")},
    "field_fraction": "The lesion as a share of the gradable camera field, from 0 to 1",
    "at_fovea": "Whether the lesion covers the centre of the fovea",
    **{
        f"{part}_{name}": meaning.format(where)
        for part, where in _PARTS.items()
        for name, meaning in _COVER.items()
    },
}
DRUSE_COLUMNS = {
    **{name: PHOTO_COLUMNS[name] for name in ("photo", "status")},
    "row": "The druse's centre",
    "col": "The druse's centre",
    "area_px": "Its area in pixels",
    "area_mm2": "Its area",
    "diameter_um": "Its shortest diameter",
    "size": "small, medium or large",
    "subfield": "The subfield that holds its centre, or outside",
}


class Measured(NamedTuple):
    """A photograph's numbers. In `lesions`, drusen come first and None means not graded."""

    drusen: Result
    score: SubjectScore
    lesions: dict[str, Result | None]


def measure(dataset: Dataset, item: Item, own_score: bool = False) -> Measured:
    """Measure every lesion that is turned on, or that this photograph's approval graded.

    With `own_score`, the visit's score rests on the gradings of this item's grader alone.
    """
    study, (drusen, score) = dataset.study, dataset.measured(item, own_score)
    lesions: dict[str, Result | None] = dict.fromkeys(study.lesions)
    for lesion, answer in item.answers.items():
        if not is_blank(study, item.listed.photo, answer):
            lesions[lesion] = drusen if lesion == DRUSEN else Result.of(answer)
    return Measured(lesions[DRUSEN] or Result.not_graded(item.answer), score, lesions)


def photo_row(photo: str, result: Result) -> dict[str, object]:
    """One photograph's drusen under PHOTO_COLUMNS."""
    geometry, observed = result.geometry, result.observed
    row: dict[str, object] = {
        "photo": photo,
        "status": result.status,
        "model": result.model,
        "withheld": result.withheld,
        "eye": geometry.eye,
        "um_per_px": geometry.um_per_px,
        "scale_method": geometry.scale_method,
        "scale_caveat": geometry.scale_caveat,
        "field_drusen_fraction": result.field_fraction,
        "beckman_stage": result.stage_name,
        "drusen_size": observed.drusen_size,
        "pigment": ANSWERS[observed.pigment],
        "late_amd": ANSWERS[observed.is_late],
        "late_amd_kind": LATE_ANSWERS[observed.late_amd],
        "reticular": ANSWERS[observed.reticular],
    }
    for name, point in (("fovea", geometry.fovea), ("disc", geometry.disc)):
        row[f"{name}_row"], row[f"{name}_col"] = point or (None, None)
    return row | _grid_cells(result, _TALLY)


def _grid_cells(result: Result, names: Collection[str]) -> dict[str, object]:
    if result.grid is None:
        return {}
    tallies = zip(_PARTS, (result.grid.total, *result.grid.subfields.values()), strict=True)
    return {f"{part}_{name}": getattr(tally, name) for part, tally in tallies for name in names}


def lesion_row(photo: str, lesion: str, result: Result | None) -> Row:
    """One lesion's row under LESION_COLUMNS. With no result, it was not graded."""
    if result is None:
        return {"photo": photo, "lesion": lesion, "status": NOT_GRADED, "withheld": NOT_GRADED}
    return {
        "photo": photo,
        "lesion": lesion,
        "status": result.status,
        "model": result.model,
        "withheld": result.withheld,
        "eye": result.geometry.eye,
        "um_per_px": result.geometry.um_per_px,
        "field_fraction": result.field_fraction,
        "at_fovea": ANSWERS[result.at_fovea],
        **_grid_cells(result, _COVER),
    }


def score_row(found: SubjectScore) -> Row:
    """A visit's scores under SCORE_COLUMNS. Those that are withheld are left out."""
    row: dict[str, object] = {}
    for prefix, score in (("areds", found.score), ("areds_2024", found.score_2024)):
        if score:
            row |= {f"{prefix}_low": score.low, f"{prefix}_high": score.high}
            row["areds_status"] = status(approved=True)
    if found.risk_percent:
        row["five_year_risk_low_percent"], row["five_year_risk_high_percent"] = found.risk_percent
    return row


def druse_rows(photo: str, result: Result) -> list[Row]:
    """A row under DRUSE_COLUMNS for each druse, or none if there is no grid."""
    pixel_mm2 = ((result.geometry.um_per_px or 0) / 1000) ** 2
    return [
        {
            **vars(druse),
            "photo": photo,
            "status": result.status,
            "area_mm2": druse.area_px * pixel_mm2,
            "size": druse.size,
            "subfield": "outside" if druse.subfield == OUTSIDE else SUBFIELDS[druse.subfield],
        }
        for druse in (result.grid.drusen if result.grid else [])
    ]
