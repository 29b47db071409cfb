"""Recognises what DrusenStudio wrote earlier, which is all that a command may replace.

A table is ours only while its header is as we write it. Once a user has added a column, or has
saved it from a spreadsheet in another form, it holds their work.
"""

import csv
import zipfile
from contextlib import suppress
from pathlib import Path

SEGMENT_TABLE, SEGMENT_JOURNAL = "measurements.csv", "unfinished.jsonl"

_RATES = ("auc", "balanced_accuracy", "sensitivity", "specificity")
_HEADERS = (
    "photo_code,subject_code,photo,subject,date",
    "photo_code,subject_code,photo,subject,date,visit_label",
    "time,grader,action,photo,detail",
    "photo,subject,mask_px,starter_dice,taught_dice",
    "photo,score,risk,withheld,vertical_cdr,above_threshold,control_percentile,case_percentile,"
    "prevalence",
    ",".join(["method", *(f"{rate}_{kind}" for rate in _RATES for kind in ("mean", "sd"))]),
)
"""Every header that a single table has had. When a table's columns change, add the new header."""


def _start(file: Path) -> str:
    """The first 64 kB of a file, or nothing if it cannot be read."""
    with suppress(OSError), file.open("rb") as stream:
        return stream.read(2**16).decode(errors="replace")
    return ""


def _header(file: Path) -> str:
    return _start(file).partition("\n")[0].rstrip("\r")


def is_own_table(file: Path) -> bool:
    from drusenstudio.exchange.batch.scoring import COLUMNS
    from drusenstudio.exchange.cohorts.cohort import SIMULATED

    first, *rest = (header := _header(file)).split(",")
    simulated = first == "subject" and rest and all(one.startswith(SIMULATED) for one in rest)
    return bool(simulated) or header in (*_HEADERS, ",".join(COLUMNS))


def is_own_archive(file: Path) -> bool:
    """Whether it is a glaucoma model or a knowledge pack."""
    damaged = OSError, KeyError, RuntimeError, zipfile.BadZipFile
    with suppress(*damaged), zipfile.ZipFile(file) as archive, archive.open("header.npy") as header:
        start = header.read(1024)
        return all(word.encode("utf-32-le") in start for word in ('{"kind": ', '"format": '))
    return False


def is_own_chart(file: Path) -> bool:
    start = _start(file)
    return start.startswith("<svg xmlns=") and '<polyline points="' in start and "(AUC " in start


def is_own_output(file: Path, suffix: str) -> bool:
    """Whether an existing file is an earlier result of the kind that has this usual suffix."""
    if suffix == ".png":  # the demo's picture of the window
        return written_by_segment(file.parent)
    return {".csv": is_own_table, ".npz": is_own_archive, ".svg": is_own_chart}[suffix](file)


def written_by_segment(out: Path) -> bool:
    """Whether a folder holds a run's table, or else the journal of an unfinished one."""
    if not (out / SEGMENT_TABLE).exists():
        return (out / SEGMENT_JOURNAL).exists()
    header = _header(out / SEGMENT_TABLE)
    return header.startswith("photo,") and ",model," in header and header.endswith(",mask")


def columns_of(table: Path) -> set[str]:
    return set(filter(None, _header(table).split(",")))


def masks_listed(out: Path) -> set[str]:
    """The masks that an earlier run's table names, as paths within its folder."""
    with suppress(OSError, ValueError, csv.Error):
        lines = (out / SEGMENT_TABLE).read_text("utf-8").splitlines()
        return {row[-1] for row in csv.reader(lines) if row}
    return set()


def written_by_export(folder: Path) -> bool:
    return "photo_sha256" in _header(folder / "manifest.csv")
