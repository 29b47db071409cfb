"""Exports a study in one of the formats."""

from importlib import import_module
from pathlib import Path

from drusenstudio.exchange.dataset import Dataset, Options, codes_for, whole_folder
from drusenstudio.parallel import Progress
from drusenstudio.study.study import Study
from drusenstudio.tables import write_table

FORMATS = {
    "masks": "Photographs and PNG masks",
    "coco": "COCO instances",
    "dicom-seg": "DICOM Segmentation",
    "csv": "Measurement tables",
    "pdf": "PDF reports",
}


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
        import_module(f"drusenstudio.exchange.formats.{form.replace('-', '_')}").write(
            dataset, draft, progress
        )
    left_out = f", and {dataset.left_out} left out as unapproved" * (dataset.left_out > 0)
    return f"Photographs: {len(dataset.listed)} exported to {out}{left_out}"


def write_key(study: Study, file: Path) -> None:
    columns = "photo_code", "subject_code", "photo", "subject", "date"
    rows = (
        (*codes_for(study, row), row.photo.source, row.subject, row.date) for row in study.listing()
    )
    write_table(file, columns, (dict(zip(columns, row, strict=True)) for row in rows))
