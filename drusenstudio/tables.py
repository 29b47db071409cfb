"""Reads tables as people save them, and writes ones that are safe to open in a spreadsheet."""

import csv
import io
import math
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from charset_normalizer import from_path

from drusenstudio.errors import InputError
from drusenstudio.files import whole_file

Row = Mapping[str, object]

_MISSING = {"", "-", ".", "?", "na", "n/a", "#n/a", "nan", "null", "none"}
_TITLE_ROWS = 20
_WORKBOOKS = (".xlsx", ".xlsm")


@dataclass(frozen=True)
class Record:
    """One line of a table. `cells` has the column names as `heading` gives them."""

    file: Path
    line: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(heading(column), "")

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.file}, line {self.line}: {cause}")

    def missing(self, column: str) -> bool:
        return self[column].casefold() in _MISSING

    def number(self, column: str) -> float:
        """NaN where it is missing."""
        try:
            return math.nan if self.missing(column) else parse_number(self[column])
        except InputError as error:
            raise self.error(f"{column} is {error}") from None


def parse_number(text: str) -> float:
    """A decimal comma is read, unless it could mark thousands."""
    text = text.replace("−", "-")
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text):
        raise InputError(f"{text}, which is ambiguous. Use a decimal point.")
    if not re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,2})?", text):
        raise InputError(f"{text!r}, which is not a number")
    return float(text.replace(",", "."))


def heading(text: str) -> str:
    """A column's name, whatever its case and spacing."""
    return "_".join(text.casefold().split())


def read_text(file: Path) -> str:
    try:
        text = from_path(file, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from error
    if text is None:
        raise InputError(f"{file}: not a text file")
    return str(text)


def _readings(file: Path) -> Iterable[list[list[str]]]:
    """The grids that a file may hold: each sheet of a workbook, or the text by each separator."""
    try:
        if file.suffix.lower() in _WORKBOOKS:
            from openpyxl import load_workbook

            for sheet in load_workbook(file, data_only=True).worksheets:
                yield [["" if cell is None else str(cell) for cell in row] for row in sheet.values]
        else:
            text = read_text(file)
            for separator in ",;\t| ":
                lines = io.StringIO(text, newline="")
                yield list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except InputError:
        raise
    except (
        OSError,
        LookupError,
        ValueError,
        TypeError,
        SyntaxError,
        EOFError,
        zipfile.BadZipFile,
        zlib.error,
        csv.Error,
    ) as error:
        raise InputError(f"{file}: cannot be read as a table: {error}") from error


def read_table(file: Path, *required: str | Sequence[str]) -> list[Record]:
    """A CSV or Excel table. Its header is the first row with each column, or one of its aliases."""
    wanted = [
        {heading(one)} if isinstance(one, str) else set(map(heading, one)) for one in required
    ]
    for grid in _readings(file):
        for start, row in enumerate(grid[:_TITLE_ROWS]):
            header = [heading(cell) for cell in row]
            if len(header) > 1 and all(names.intersection(header) for names in wanted):
                return _records(file, header, grid, start + 1)
    names = " and ".join(
        one if isinstance(one, str) else f"one of {', '.join(one)}" for one in required
    )
    raise InputError(f"{file}: no header row names {names}. It must be a CSV or .xlsx table.")


def _records(file: Path, header: list[str], grid: list[list[str]], start: int) -> list[Record]:
    named = [name for name in header if name]
    if len(set(named)) < len(named):
        twice = next(name for name in named if named.count(name) > 1)
        raise InputError(f"{file}: two columns are named {twice}")
    records = []
    for line, row in enumerate(grid[start:], start + 1):
        cells = [cell.strip() for cell in row]
        if not any(cells) or cells[0].startswith("# ") or list(map(heading, cells)) == header:
            continue
        record = Record(
            file, line, dict.fromkeys(named, "") | dict(zip(header, cells, strict=False))
        )
        record.cells.pop("", None)
        if any(cells[len(header) :]):
            raise record.error(f"{len(cells)} values under {len(header)} column names")
        records.append(record)
    if not records:
        raise InputError(f"{file}: the table has no rows")
    return records


def _cell(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"  # or a spreadsheet would run it as a formula
    return value


@contextmanager
def table_writer(file: Path, columns: Iterable[str]) -> Iterator[Callable[[Row], object]]:
    """Gives a function that adds a row of UTF-8 CSV. A value that is None or missing stays empty."""
    if file.suffix.lower() in _WORKBOOKS:
        raise InputError(f"{file}: tables are written as CSV, so give it the suffix .csv")
    with (
        whole_file(file) as draft,
        draft.open("w", encoding="utf-8", errors="replace", newline="") as out,
    ):
        writer = csv.DictWriter(out, list(columns))
        writer.writeheader()
        yield lambda row: writer.writerow({name: _cell(value) for name, value in row.items()})


def write_table(file: Path, columns: Iterable[str], rows: Iterable[Row]) -> None:
    with table_writer(file, columns) as add_row:
        for row in rows:
            add_row(row)
