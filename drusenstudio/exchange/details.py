"""Reads subjects, eyes, dates and scales from a table."""

import math
from pathlib import Path, PureWindowsPath
from typing import Any

from drusenstudio.errors import InputError
from drusenstudio.exchange.inputs import folded, is_for_a_neighbour
from drusenstudio.grading.details import Details
from drusenstudio.study.study import Study
from drusenstudio.tables import Record, read_table

_TEXT, _NUMBERS = ("subject", "eye", "date"), ("um_per_px", "field_angle_deg")


def _parts(path: PureWindowsPath | Path) -> tuple[str, ...]:
    return tuple(folded(part) for part in path.parts if part != "..")


class DetailsTable:
    """Its `photo` column holds a file's stem or name, with as many folders as tell it from others."""

    def __init__(self, file: Path) -> None:
        self._rows: dict[tuple[str, ...], dict[str, Any]] = {}
        for record in read_table(file, "photo", (*_TEXT, *_NUMBERS)):
            values = _values(record)
            listed = _parts(PureWindowsPath(record["photo"].lstrip("/\\")))
            if self._rows.setdefault(listed, values) != values:
                raise record.error(f"{record['photo']} is listed twice, with different values")
        self._by_name: dict[str, list[tuple[str, ...]]] = {}
        for listed in filter(None, self._rows):
            self._by_name.setdefault(listed[-1], []).append(listed)

    def of(self, photo: Path) -> dict[str, Any]:
        """The values given for a photograph: those of the row that shares most of its path."""
        *folders, name = _parts(photo.absolute())
        rivals = self._by_name.get(name) or self._by_name.get(folded(photo.stem), [])
        rivals = [one for one in rivals if not is_for_a_neighbour(one, photo)]
        if len(rivals) > 1:
            rivals = [
                one for one in rivals if list(one[:-1]) == folders[len(folders) + 1 - len(one) :]
            ]
        return self._rows[max(rivals, key=len)] if rivals else {}


def _values(record: Record) -> dict[str, Any]:
    values: dict[str, Any] = {name: record[name] for name in _TEXT if not record.missing(name)}
    values |= {name: x for name in _NUMBERS if math.isfinite(x := record.number(name))}
    try:
        Details.checked(**values)
    except InputError as error:
        raise record.error(str(error)) from None
    return values


def describe_from(table: Path, study: Study) -> int:
    """Apply a table to the photographs already in a study. Returns how many it names."""
    details = DetailsTable(table)
    named = [
        (photo, values) for photo in study.photos if (values := details.of(Path(photo.source)))
    ]
    for photo, values in named:
        study.describe(photo, **values)
    return len(named)
