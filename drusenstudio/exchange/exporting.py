"""Exports a study in one of the formats."""

from importlib import import_module
from pathlib import Path

from drusenstudio.exchange.dataset import Dataset, Options, whole_folder
from drusenstudio.parallel import Progress
from drusenstudio.study.study import Study

# Each module has `write`. They load on use, since Qt and DICOM are slow to.
FORMATS = {"pdf": "reports"}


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
        import_module(f"drusenstudio.exchange.{FORMATS[form]}").write(dataset, draft, progress)
    left_out = f", and {dataset.left_out} left out as unapproved" * (dataset.left_out > 0)
    return f"Photographs: {len(dataset.listed)} exported to {out}{left_out}"
