"""Reads tables as people save them, and writes ones that are safe to open in a spreadsheet."""

import csv
import io
import math
import re
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from charset_normalizer import from_path

from drusenstudio.errors import InputError
from drusenstudio.files import whole_file

Row = Mapping[str, object]

_MISSING = {"", "-", ".", "?", "na", "n/a", "#n/a", "nan", "null", "none"}
_TITLE_ROWS = 20
_WORKBOOKS = (".xlsx", ".xlsm")
_LARGEST_MB, _LARGEST_SHEETS_MB = 100, 50
_MOST_ROWS, _MOST_CELLS = 2**20, 50_000_000

_SUMMARY = re.compile(
    r"((grand|sub|overall)[ -]?)?(totals?|sum|summe|gesamt|mean|average|avg|median|sd|stdev|std"
    r"|std\.? dev\.?|standard deviation|count|minimum|maximum)"
    r"( (of )?(photo(graph)?s|images|eyes|subjects|patients|rows|cases))?"
    r"( ?[:=(].*| \d+ [a-z]+| ?± ?sd)?|n ?= ?\d+"
)
_UNIT = re.compile(
    r"[(\[].*[)\]]|units?:?|[µμu]m( ?(/|per) ?(px|pixel))?|microns?|mm[2²]?|mm ?hg|px|pixels?|%|°"
    r"|deg(rees?)?|y(ea)?rs?|days?|months?|db|d|diopt(er|re)s?|[ymd]{1,4}([-/.][ymd]{1,4}){2}"
    r"|text|string|file( ?name)?|name|id|date|(0|1|od|os|r|l|right|left|yes|no)(/[a-z0-9]+)+"
    r"|0 ?= ?[a-z].*"
)
_FILE_NAME = re.compile(r".+\.[a-z]{3,5}")


@dataclass(frozen=True)
class Record:
    """One line of a table. `cells` has the column names as `heading` gives them."""

    file: Path
    line: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(heading(column), "")

    def error(self, cause: str) -> InputError:
        """An error to raise about this line, which names the file and the line."""
        return InputError(f"{self.file}, line {self.line}: {cause}")

    def missing(self, column: str) -> bool:
        """Whether a cell is empty, or holds a sign for no value such as NA."""
        return self[column].casefold() in _MISSING

    def number(self, column: str) -> float:
        """A cell's number, or NaN if it is missing. Raises InputError for any other text."""
        try:
            return math.nan if self.missing(column) else parse_number(self[column])
        except InputError as error:
            raise self.error(f"{column} is {error}") from None


def parse_number(text: str) -> float:
    """Read a number with a decimal point or comma. A comma that could mark thousands is refused."""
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
    """Read a text file in UTF-8, UTF-16 or Windows-1252, whichever it is in."""
    try:
        text = from_path(file, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from error
    if text is None:
        raise InputError(f"{file}: not a text file")
    return str(text)


Lines = Iterator[tuple[int, list[str]]]


def _sheet_lines(rows: Iterable[Sequence[object]]) -> Lines:
    """A sheet's rows that hold anything. A cell that is only formatted costs next to nothing."""
    cells = 0
    for line, row in enumerate(rows, 1):
        cells += len(row)
        if line > _MOST_ROWS or cells > _MOST_CELLS:
            raise ValueError(f"past the limit of {_MOST_ROWS:,} rows or {_MOST_CELLS:,} cells")
        if row.count(None) < len(row):
            texts = ["" if cell is None else str(cell) for cell in row]
            yield line, texts


def _readings(file: Path) -> Generator[Lines, None, None]:
    """The grids that a file may hold: each sheet of a workbook, or the text by each separator."""
    if file.stat().st_size > _LARGEST_MB * 10**6:
        raise ValueError(f"past the limit of {_LARGEST_MB} MB")
    if file.suffix.lower() not in _WORKBOOKS:
        text = read_text(file)
        for separator in ",;\t| ":
            lines = io.StringIO(text, newline="")
            yield enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=True), 1)
        return
    from openpyxl import load_workbook

    with file.open("rb") as stream:
        parts = zipfile.ZipFile(stream).infolist()
        unpacked = sum(part.file_size for part in parts if "/media/" not in part.filename)
        if unpacked > _LARGEST_SHEETS_MB * 10**6:
            raise ValueError(f"it unpacks to over {_LARGEST_SHEETS_MB} MB. Save it as CSV.")
        book = load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # the size that a sheet declares is often wrong
            yield _sheet_lines(sheet.values)


@contextmanager
def _explained(file: Path) -> Iterator[None]:
    """Turn whatever a damaged table raises into an InputError that names the file."""
    try:
        yield
    except MemoryError:
        raise InputError(f"{file}: there is not enough memory to read it") from None
    except InputError:
        raise
    except (
        OSError,
        LookupError,
        ValueError,
        TypeError,
        SyntaxError,
        EOFError,
        RuntimeError,
        zipfile.BadZipFile,
        zlib.error,
        csv.Error,
    ) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{file}: cannot be read as a table: {cause}") from error


def read_table(
    file: Path, *required: str | Sequence[str], note: Callable[[str], None] = lambda _: None
) -> list[Record]:
    """Read the rows of a CSV or Excel table that has the `required` columns.

    A column is given by its name, or by several names of which any one will do. The header is the
    first row that has them all. Rows of units and totals are passed over, and `note` is told of
    each.
    """
    wanted = [
        {heading(one)} if isinstance(one, str) else set(map(heading, one)) for one in required
    ]
    with _explained(file), closing(_readings(file)) as readings:
        for lines in readings:
            for _, row in islice(lines, _TITLE_ROWS):
                header = [heading(cell) for cell in row]
                if len(header) > 1 and all(names.intersection(header) for names in wanted):
                    return _records(file, header, lines, note)
    names = " and ".join(
        one if isinstance(one, str) else f"one of {', '.join(one)}" for one in required
    )
    raise InputError(f"{file}: no header row names {names}. It must be a CSV or .xlsx table.")


def _no_entry(cells: list[str], first: bool) -> str:
    """Say "units" or "totals" for a row that is no entry of the table, and "" for an entry."""
    if not first and not _SUMMARY.fullmatch(next(filter(None, cells)).casefold()):
        return ""  # the usual case, which a table of many columns must get past quickly
    given = [text for cell in cells if (text := cell.casefold()) not in _MISSING]
    if not given or any(_FILE_NAME.fullmatch(text) for text in given):
        return ""
    if first and (given[0] in ("unit", "units") or all(map(_UNIT.fullmatch, given))):
        return "units"
    # SD or Sum may be a subject, so such a word counts only beside nothing but figures.
    sure = "total" in given[0] or all(re.match(r"[-+.]?\d", text) for text in given[1:])
    return "totals" if sure and _SUMMARY.fullmatch(given[0]) else ""


def _records(
    file: Path, header: list[str], lines: Lines, note: Callable[[str], None]
) -> list[Record]:
    named = [name for name in header if name]
    if len(set(named)) < len(named):
        twice = next(name for name in named if named.count(name) > 1)
        raise InputError(f"{file}: two columns are named {twice}")
    records: list[Record] = []
    for line, row in lines:
        cells = [cell.strip() for cell in row]
        if not any(cells) or cells[0].startswith("# ") or list(map(heading, cells)) == header:
            continue
        if kind := _no_entry(cells, first=not records):
            note(f"{file}, line {line}: passed over as a row of {kind}")
            continue
        record = Record(
            file, line, dict.fromkeys(named, "") | dict(zip(header, cells, strict=False))
        )
        record.cells.pop("", None)
        # In text, a value too many means that the columns have slipped. In a sheet it is a remark.
        if any(cells[len(header) :]) and file.suffix.lower() not in _WORKBOOKS:
            raise record.error(f"{len(cells)} values under {len(header)} column names")
        records.append(record)
    if not records:
        raise InputError(f"{file}: the table has no rows")
    return records


def _cell(value: object) -> object:
    """A value as it is written: a number to six figures, and text that cannot run as a formula."""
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
    """Write `rows` as a UTF-8 CSV file that is either whole or absent."""
    with table_writer(file, columns) as add_row:
        for row in rows:
            add_row(row)
