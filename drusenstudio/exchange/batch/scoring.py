"""Scores a batch of photographs for glaucoma."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

from drusenstudio.errors import InputError, NotAFundusError
from drusenstudio.exchange.batch.batches import Outcome, batch
from drusenstudio.exchange.inputs import find_photos
from drusenstudio.fundus.field import read_fundus
from drusenstudio.glaucoma.features import Examination, examine
from drusenstudio.glaucoma.model import Finding, GlaucomaModel
from drusenstudio.parallel import Progress, ahead, or_refusal
from drusenstudio.study import Study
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


def _score(model: GlaucomaModel, file: Path) -> Outcome:
    return dict(finding_row("", model.assess(examine_file(file)), model))


def score_photos(
    given: Iterable[Path],
    out: Path,
    model: GlaucomaModel,
    progress: Progress | None = None,
    scheduler: str | None = None,
) -> tuple[list[Row], list[str]]:
    """Write a row for every file, even an unreadable one. Returns the rows and the failures."""
    files, journal = find_photos(given), out.with_name(f"{out.name}.unfinished.jsonl")
    tasks = [(file.absolute(),) for file in files]
    with batch(
        partial(_score, model), tasks, journal, model.to_bytes(), progress, scheduler
    ) as outcomes:
        found = list(outcomes)
        rows: list[Row] = [
            ({"withheld": one["failure"]} if "failure" in one else one) | {"photo": str(file)}
            for file, one in zip(files, found, strict=True)
        ]
        write_table(out, COLUMNS, rows)
    return rows, [one["failure"] for one in found if "failure" in one]


def calibrate_on_photos(
    given: Iterable[Path], model: GlaucomaModel, progress: Progress | None = None
) -> tuple[GlaucomaModel, list[str]]:
    """The model, calibrated on the files that can be read, and why the others cannot."""
    found = list(ahead(or_refusal(examine_file), find_photos(given), progress))
    failures = [str(one) for one in found if isinstance(one, InputError)]
    return model.calibrated([one for one in found if isinstance(one, Examination)]), failures


def export_findings(
    study: Study, out: Path, identified: bool = False, progress: Progress | None = None
) -> None:
    """The same table for a study's photographs, with its model and its graders' outlines."""
    discs = study.glaucoma
    names = {
        one: one.source if identified else study.codes.of("photo", one.file) for one in study.photos
    }
    photos = sorted(names, key=names.__getitem__)  # the order of adding can tell who is who
    found = zip(photos, discs.findings(photos, progress), strict=True)
    write_table(
        out, COLUMNS, [finding_row(names[one], finding, discs.model) for one, finding in found]
    )
