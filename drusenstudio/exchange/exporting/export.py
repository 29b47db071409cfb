"""Exports a study in one of the formats."""

from collections import Counter
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from drusenstudio.analysis.progression import approved_on_another_grid
from drusenstudio.exchange.exporting.dataset import Dataset, Options, codes_for
from drusenstudio.exchange.exporting.screening import HeldBackError
from drusenstudio.exchange.exporting.splitting import SETS
from drusenstudio.files import whole_folder, write_whole
from drusenstudio.names import listed
from drusenstudio.parallel import Progress
from drusenstudio.render.overlay import encode
from drusenstudio.study import Photo, Study
from drusenstudio.tables import write_table


@dataclass(frozen=True)
class Exported:
    """What an export wrote. `failures` names each photograph that could not go, with the reason."""

    summary: str
    failures: list[str]
    notes: list[str]


def dataset_for(study: Study, format_name: str, options: Options) -> Dataset:
    """The photographs that an export in this format would take."""
    return Dataset(study, options, pictures=format_name != "csv")


def export(
    study: Study,
    format_name: str,
    out: Path,
    options: Options = Options(),
    progress: Progress | None = None,
) -> Exported:
    """Write a new folder, and say what is in it. "pdf" needs a running Qt application."""
    dataset = dataset_for(study, format_name, options)
    with whole_folder(out) as draft:
        # Loaded on use, since Qt and highdicom are slow to.
        module = import_module(
            f"drusenstudio.exchange.exporting.formats.{format_name.replace('-', '_')}"
        )
        module.write(dataset, draft, progress)
    return _outcome(dataset, format_name, out)


def _doubts(dataset: Dataset, format_name: str, photos: list[Photo]) -> list[str]:
    """Lines that name the exported photographs which a lead should look at before handing them on."""
    study = dataset.study
    disputed = {one.photo for one in study.readings.disagreements()}
    notes = listed(
        "Graders disagree, and nobody has settled", (one.name for one in photos if one in disputed)
    )
    if format_name == "csv":
        notes += listed(
            "Left out of progression.csv, as they align with no other photograph of their eye",
            (one.name for one in photos if dataset.is_unaligned(one)),
        )
        if not dataset.options.grader:
            notes += listed(
                "Approved with another scale or grid than their eye now has",
                (one.name for one in photos if approved_on_another_grid(study, one)),
            )
    return notes


def _outcome(dataset: Dataset, format_name: str, out: Path) -> Exported:
    photos = [row.photo for row in dataset.rows if row.photo not in dataset.skipped]
    held = sum(isinstance(reason, HeldBackError) for reason in dataset.skipped.values())
    others = {
        "left out as unapproved": dataset.left_out,
        "held back": held,
        "missing or damaged": len(dataset.skipped) - held,
    }
    summary = f"Photographs: {len(photos)} exported to {out}" + "".join(
        f", and {count} {why}" for why, count in others.items() if count
    )
    notes = listed("Text was blanked in", (one.name for one in photos if one in dataset.blanked))
    notes += _doubts(dataset, format_name, photos)
    if dataset.splits:
        counts = Counter(dataset.splits[photo] for photo in photos)
        notes.append("Photographs in each set: " + ", ".join(f"{x} {counts[x]}" for x in SETS))
    return Exported(summary, list(map(str, dataset.skipped.values())), notes)


def write_previews(dataset: Dataset, folder: Path, progress: Progress | None = None) -> str:
    """Write the held-back pictures under their codes, with the doubtful parts outlined, and say so."""
    if not (photos := dataset.held_back(progress)):
        return "No picture is held back, so there is nothing to review."
    with whole_folder(folder) as draft:
        for photo in photos:
            picture = encode(dataset.screening.preview(photo), ".png")
            write_whole(draft / f"{dataset.screening.code(photo)}.png", picture)
    return f"Pictures to review: {len(photos)}, in {folder}. They may show names, so delete them afterwards."


def write_key(study: Study, file: Path) -> str:
    """Write the table that leads from codes back to files and subjects, and say so."""
    study.graders.require_identity("write the key")
    columns = "photo_code", "subject_code", "photo", "subject", "date", "visit_label"
    rows = (
        (*codes_for(study, row), row.photo.source, row.subject, row.date, row.visit)
        for row in study.library.listing()
    )
    write_table(file, columns, (dict(zip(columns, row, strict=True)) for row in rows))
    return f"Key: {file}. It identifies patients, so keep it apart from the export."
