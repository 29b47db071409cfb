"""Scores a batch of photographs for glaucoma."""

from collections.abc import Iterable
from pathlib import Path

from drusenstudio.errors import InputError, NotAFundusError
from drusenstudio.exchange.inputs import find_photos
from drusenstudio.fundus.field import read_fundus
from drusenstudio.glaucoma.features import Examination, examine
from drusenstudio.glaucoma.model import Finding, GlaucomaModel
from drusenstudio.parallel import Progress, counted
from drusenstudio.study.study import Study
from drusenstudio.tables import Row, write_table

COLUMNS = (
    *("photo", "score", "risk", "withheld", "vertical_cdr"),
    *("above_threshold", "control_percentile", "case_percentile", "prevalence"),
)


def finding_row(photo: str, finding: Finding, model: GlaucomaModel) -> Row:
    values = {name: getattr(finding, name) for name in COLUMNS[1:-1]}
    return {"photo": photo, **values, "prevalence": None if finding.withheld else model.prevalence}


def examine_file(file: Path) -> Examination:
    """Raises InputError for a file that cannot be read."""
    try:
        return examine(*read_fundus(file))
    except NotAFundusError:
        return Examination("the picture is not a fundus photograph")


def score_photos(
    given: Iterable[Path], out: Path, model: GlaucomaModel, progress: Progress | None = None
) -> tuple[list[Row], list[str]]:
    """Write a row for every file, even an unreadable one. Returns the rows and the failures."""
    rows, failures = [], []
    for file in counted(find_photos(given), progress):
        try:
            finding = model.assess(examine_file(file))
        except InputError as error:
            failures.append(str(error))
            finding = Finding(str(error))
        rows.append(finding_row(str(file), finding, model))
    write_table(out, COLUMNS, rows)
    return rows, failures


def export_findings(study: Study, out: Path, progress: Progress | None = None) -> None:
    """The same table for a study's photographs, with its model and its graders' outlines."""
    discs = study.glaucoma
    rows = [
        finding_row(one.source, discs.finding(one), discs.model)
        for one in counted(study.photos, progress)
    ]
    write_table(out, COLUMNS, rows)
