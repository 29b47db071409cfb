"""Reads subjects, eyes, visits, dates and scales from a table."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from drusenstudio.errors import InputError
from drusenstudio.exchange.importing.matching import (
    RULE,
    Matches,
    Parts,
    PhotoIndex,
    all_named,
    parts_of,
)
from drusenstudio.grading.details import TEXTS, Details
from drusenstudio.names import listed
from drusenstudio.tables import Record, read_table

_NUMBERS = ("um_per_px", "field_angle_deg")
_COLUMNS = (*TEXTS, *_NUMBERS)


class DetailsTable:
    """A table of details, with each row matched to one of `photos`.

    Its `photo` column holds a file's stem or name, with as many folders as tell it from others.
    `notes` says what in it was not used.
    """

    def __init__(self, file: Path, photos: Sequence[Path]) -> None:
        self.notes: list[str] = []
        records = read_table(file, "photo", _COLUMNS, note=self.notes.append)
        rows: dict[Parts, tuple[str, dict[str, Any]]] = {}
        for record in filter(lambda one: one["photo"], records):
            name, values = record["photo"], _values(record)
            if rows.setdefault(parts_of(name), (name, values))[1] != values:
                raise record.error(f"{name} is listed twice, with different values")
        self._file, self._values = file, [values for _, values in rows.values()]
        self._matches = matches = Matches(PhotoIndex(photos), list(rows))
        names = [name for name, _ in rows.values()]
        unused = all_named(
            f"{file}: rows that match no photograph", (names[one] for one in matches.unmatched)
        )
        matched = matches.found.keys() | matches.unclear
        self.notes += [
            *all_named(
                f"{file}: lines that name no photograph",
                (record.line for record in records if not record["photo"]),
            ),
            *unused,
            *all_named(f"{file}: photographs with no row", (p for p in photos if p not in matched)),
            *([RULE] if unused and not matched.issuperset(photos) else []),
            *listed(
                f"{file}: columns that are not read",
                (name for name in records[0].cells if name not in ("photo", *_COLUMNS)),
            ),
        ]

    def of(self, photo: Path) -> dict[str, Any]:
        """The values given for a photograph. Raises InputError if they might be another's."""
        if photo in self._matches.unclear:
            raise InputError(
                f"{photo}: several photographs or rows are named {photo.stem}, and no row of "
                f"{self._file} is clearly this one's. Give each row its folder and suffix."
            )
        place = self._matches.found.get(photo)
        return {} if place is None else self._values[place]


def _values(record: Record) -> dict[str, Any]:
    values: dict[str, Any] = {name: record[name] for name in TEXTS if not record.missing(name)}
    values |= {name: x for name in _NUMBERS if math.isfinite(x := record.number(name))}
    try:
        Details.checked(**values)
    except InputError as error:
        raise record.error(str(error)) from None
    return values
