"""Scores a batch of photographs for glaucoma."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from functools import partial
from pathlib import Path

from drusenstudio.analysis.discs import Disc, disc_of
from drusenstudio.errors import InputError, NotAFundusError
from drusenstudio.exchange.batch.batches import Outcome, batch
from drusenstudio.exchange.inputs import find_photos
from drusenstudio.fundus.field import read_fundus
from drusenstudio.fundus.survey import take_survey
from drusenstudio.glaucoma.anatomy import Rim
from drusenstudio.glaucoma.features import FEATURE_SET, Anchors, Examination, examine
from drusenstudio.glaucoma.model import Finding, GlaucomaModel
from drusenstudio.glaucoma.readings import SIGNS
from drusenstudio.names import subject_key
from drusenstudio.parallel import Progress, ahead, or_refusal
from drusenstudio.study import Listing, Photo, Study
from drusenstudio.tables import Row, write_table

COLUMNS = (
    *("photo", "score", "risk", "withheld", "vertical_cdr"),
    *("above_threshold", "control_percentile", "case_percentile", "prevalence"),
    *("risk_low", "risk_high", "calibrated"),
)
_READING = ("verdict", *SIGNS, "approved", "assisted")
STUDY_COLUMNS = (
    *(*COLUMNS, "subject", "eye", "visit", "day", *_READING),
    *(*(f"rim_{side}" for side in Rim._fields), "isnt", "disc_vertical_mm"),
)


def finding_row(finding: Finding, model: GlaucomaModel) -> dict[str, object]:
    """A finding's cells in the table of risks."""
    values = {name: getattr(finding, name) for name in COLUMNS if hasattr(finding, name)}
    return values | {"prevalence": None if finding.withheld else model.prevalence}


def examine_file(file: Path, feature_set: str = FEATURE_SET, red_free: bool = False) -> Examination:
    """Read a photograph and examine its disc. Raises InputError if the file cannot be read."""
    try:
        photo, field = read_fundus(file, red_free)
    except NotAFundusError as error:
        return Examination(str(error).removeprefix(f"{file}: "))
    survey = take_survey(field.to_working(photo), field)
    return examine(photo, field, Anchors(survey.disc, survey.fovea), None, feature_set)


def _score(model: GlaucomaModel, red_free: bool, file: Path) -> Outcome:
    return finding_row(model.assess(examine_file(file, model.feature_set, red_free)), model)


def score_photos(
    given: Iterable[Path],
    out: Path,
    model: GlaucomaModel,
    progress: Progress | None = None,
    scheduler: str | None = None,
    red_free: bool = False,
) -> tuple[list[Row], list[str]]:
    """Write a row for every file, even an unreadable one. Returns the rows and the failures."""
    files, journal = find_photos(given), out.with_name(f"{out.name}.unfinished.jsonl")
    tasks = [(file.absolute(),) for file in files]
    work, recipe = partial(_score, model, red_free), model.to_bytes() + bytes([red_free])
    with batch(work, tasks, journal, recipe, progress, scheduler) as outcomes:
        found = list(outcomes)
        rows: list[Row] = [
            ({"withheld": one["failure"]} if "failure" in one else one) | {"photo": str(file)}
            for file, one in zip(files, found, strict=True)
        ]
        write_table(out, COLUMNS, rows)
    return rows, [one["failure"] for one in found if "failure" in one]


def calibrate_on_photos(
    given: Iterable[Path],
    model: GlaucomaModel,
    progress: Progress | None = None,
    red_free: bool = False,
) -> tuple[GlaucomaModel, list[str]]:
    """The model, calibrated on the files that can be read, and why the others cannot."""
    examine_one = partial(examine_file, feature_set=model.feature_set, red_free=red_free)
    found = list(ahead(or_refusal(examine_one), find_photos(given), progress))
    failures = [str(one) for one in found if isinstance(one, InputError)]
    return model.calibrated([one for one in found if isinstance(one, Examination)]), failures


def export_findings(
    study: Study, out: Path, identified: bool = False, progress: Progress | None = None
) -> None:
    """The same table for a study, with each disc's measures and the present grader's reading.

    Unless it is `identified`, photographs and subjects go by their codes. It holds no dates.
    """
    study.graders.require_identity("export")
    model, listing = study.glaucoma.model, study.library.listing()
    visits, rows = _visits(listing), []
    for disc in ahead(partial(disc_of, study), listing, progress):
        photo, subject = disc.listed.photo, disc.listed.subject
        rows.append(
            finding_row(disc.finding, model)
            | _disc_row(disc)
            | visits.get(photo, {})
            | {
                "photo": photo.source if identified else study.codes.of("photo", photo.file),
                "subject": subject if identified else subject and study.codes.subject(subject),
            }
        )
    rows.sort(key=lambda row: str(row["photo"]))  # the order of adding can tell who is who
    write_table(out, STUDY_COLUMNS, rows)


def _disc_row(disc: Disc) -> dict[str, object]:
    row: dict[str, object] = {"eye": disc.listed.eye, "disc_vertical_mm": disc.vertical_mm}
    if disc.reading.verdict or disc.reading.signs:  # or else an unread disc would seem clear
        row |= {name: getattr(disc.reading, name) for name in _READING}
    if disc.rim:
        row |= {f"rim_{side}": width for side, width in disc.rim._asdict().items()}
        row["isnt"] = disc.rim.follows_isnt
    return row


def _visits(listing: list[Listing]) -> dict[Photo, dict[str, object]]:
    """Each dated photograph's visit, from 1, and its day from the subject's first."""
    dated, dates = [one for one in listing if one.subject and one.date], defaultdict(set)
    for one in dated:
        dates[subject_key(one.subject)].add(date.fromisoformat(one.date))
    visits: dict[Photo, dict[str, object]] = {}
    for one in dated:
        days, day = sorted(dates[subject_key(one.subject)]), date.fromisoformat(one.date)
        visits[one.photo] = {"visit": days.index(day) + 1, "day": (day - days[0]).days}
    return visits
