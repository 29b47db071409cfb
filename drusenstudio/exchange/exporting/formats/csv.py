"""Tables for each photograph and each druse, with a dictionary of their columns."""

from pathlib import Path

from drusenstudio.exchange.exporting.dataset import Dataset
from drusenstudio.exchange.exporting.manifest import GRADING_COLUMNS, grading_row
from drusenstudio.exchange.exporting.measurements import (
    DRUSE_COLUMNS,
    PHOTO_COLUMNS,
    SCORE_COLUMNS,
    druse_rows,
    photo_row,
    score_row,
)
from drusenstudio.parallel import Progress
from drusenstudio.tables import table_writer, write_table

_TABLES = {
    "measurements.csv": PHOTO_COLUMNS | SCORE_COLUMNS | GRADING_COLUMNS,
    "drusen.csv": DRUSE_COLUMNS,
}


def write(dataset: Dataset, folder: Path, progress: Progress | None) -> None:
    photos, drusen = (table_writer(folder / name, columns) for name, columns in _TABLES.items())
    with photos as add_photo, drusen as add_druse:
        for item, (result, score) in dataset.each(dataset.measured, progress):
            name = item.listed.photo.source if dataset.options.identified else item.name
            add_photo({**photo_row(name, result), **score_row(score), **grading_row(dataset, item)})
            for row in druse_rows(name, result):
                add_druse(row)
    meanings = (
        {"table": table, "column": column, "meaning": meaning}
        for table, columns in _TABLES.items()
        for column, meaning in columns.items()
    )
    write_table(folder / "columns.csv", ("table", "column", "meaning"), meanings)
