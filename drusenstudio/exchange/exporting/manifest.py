"""The table that says who made each exported grading, when and how."""

import hashlib
from pathlib import Path
from typing import Self

from drusenstudio.exchange.exporting.dataset import Dataset, Item
from drusenstudio.exchange.exporting.readings import grading_row
from drusenstudio.files import write_whole
from drusenstudio.render.wording import ANSWERS
from drusenstudio.tables import Row, write_table

Files = dict[str, tuple[str, bytes]]
"""For each of the manifest's columns, a file's name and content. Other columns stay empty."""


class Manifest:
    """Writes a photograph's files, and `manifest.csv` last of all."""

    def __init__(self, dataset: Dataset, folder: Path) -> None:
        self._dataset, self._folder = dataset, folder
        self._rows: list[Row] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure is None:
            columns = dict.fromkeys(column for row in self._rows for column in row)
            write_table(
                self._folder / "manifest.csv", columns, ({**columns, **row} for row in self._rows)
            )

    def add(self, item: Item, files: Files) -> None:
        """Write a photograph's files now, and keep its row for the manifest."""
        row: dict[str, object] = {}
        for column, (name, content) in files.items():
            write_whole(self._folder / name, content)
            row |= {column: name, f"{column}_sha256": hashlib.sha256(content).hexdigest()}
        geometry, outlined = item.answer.geometry, item.outlined
        row |= {
            "status": item.status,
            "model": item.answer.model,
            "cannot_be_graded": item.answers[outlined[0]].problem,
            "eye": geometry.eye,
            "um_per_px": geometry.um_per_px,
            "scale_method": geometry.scale_method,
        }
        lesions = {
            "graded": "; ".join(outlined),
            "unapproved": "; ".join(name for name in outlined if name in item.unapproved),
            "text_blanked": ANSWERS[item.listed.photo in self._dataset.blanked],
        }
        self._rows.append({**row, **grading_row(self._dataset, item), **lesions})
