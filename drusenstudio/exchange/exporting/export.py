"""Exports a study in one of the formats."""

from importlib import import_module
from pathlib import Path

from drusenstudio.exchange.exporting.dataset import Dataset, Options, codes_for
from drusenstudio.files import whole_folder
from drusenstudio.parallel import Progress
from drusenstudio.study import Study
from drusenstudio.tables import write_table


def export(
    study: Study,
    form: str,
    out: Path,
    options: Options = Options(),
    progress: Progress | None = None,
) -> str:
    """Write a new folder, and say what is in it. "pdf" needs a running Qt application."""

    dataset = Dataset(study, options)
    with whole_folder(out) as draft:
        # Loaded on use, since Qt and highdicom are slow to.
        module = import_module(f"drusenstudio.exchange.exporting.formats.{form.replace('-', '_')}")
        module.write(dataset, draft, progress)
    left_out = f", and {dataset.left_out} left out as unapproved" if dataset.left_out else ""
    return f"Photographs: {len(dataset.listed)} exported to {out}{left_out}"


def write_key(study: Study, file: Path) -> str:
    """Write the table that leads from codes back to files and subjects, and say so."""
    columns = "photo_code", "subject_code", "photo", "subject", "date"
    rows = (
        (*codes_for(study, row), row.photo.source, row.subject, row.date)
        for row in study.library.listing()
    )
    write_table(file, columns, (dict(zip(columns, row, strict=True)) for row in rows))
    return f"Key: {file}. It identifies patients, so keep it apart from the export."
