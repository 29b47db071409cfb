"""Tables for each photograph, lesion and druse, with a dictionary of their columns."""

from functools import partial
from pathlib import Path

from drusenstudio.exchange.exporting.dataset import Dataset
from drusenstudio.exchange.exporting.manifest import GRADING_COLUMNS, grading_row
from drusenstudio.exchange.exporting.measurements import (
    DRUSE_COLUMNS,
    LESION_COLUMNS,
    PHOTO_COLUMNS,
    SCORE_COLUMNS,
    druse_rows,
    lesion_row,
    measure,
    photo_row,
    score_row,
)
from drusenstudio.parallel import Progress
from drusenstudio.tables import table_writer, write_table

_TABLES = {
    "measurements.csv": PHOTO_COLUMNS | SCORE_COLUMNS | GRADING_COLUMNS,
    "drusen.csv": DRUSE_COLUMNS,
    "lesions.csv": LESION_COLUMNS | GRADING_COLUMNS,
}


def write(dataset: Dataset, folder: Path, progress: Progress | None) -> None:
    photos, drusen, lesions = (table_writer(folder / name, one) for name, one in _TABLES.items())
    with photos as add_photo, drusen as add_druse, lesions as add_lesion:
        for item, found in dataset.each(partial(measure, dataset), progress):
            name = item.listed.photo.source if dataset.options.identified else item.name
            grading = grading_row(dataset, item)
            add_photo({**photo_row(name, found.drusen), **score_row(found.score), **grading})
            for row in druse_rows(name, found.drusen):
                add_druse(row)
            for lesion, result in found.lesions.items():
                add_lesion({**lesion_row(name, lesion, result), **grading})
    meanings = (
        {"table": table, "column": column, "meaning": meaning}
        for table, columns in _TABLES.items()
        for column, meaning in columns.items()
    )
    write_table(folder / "columns.csv", ("table", "column", "meaning"), meanings)
