"""Tells which of an export's mask pictures are predictions that nobody approved."""

from pathlib import Path

from drusenstudio.exchange.exporting.formats.masks import folder_name
from drusenstudio.exchange.outputs import written_by_export
from drusenstudio.labels import DRUSEN
from drusenstudio.tables import heading, read_table


def unapproved_pictures(files: list[Path]) -> set[Path]:
    """The mask files that the manifest of the export around them calls unapproved."""
    folders = {above for file in files for above in file.absolute().parents[1:3]}
    listed = {file for one in folders if written_by_export(one) for file in _unapproved_in(one)}
    return {file for file in files if file.resolve() in listed}


def _unapproved_in(export: Path) -> list[Path]:
    files = []
    for row in read_table(export / "manifest.csv", "photo", "status"):
        # The first release exported drusen alone, and gave only a status.
        alone = DRUSEN if row["status"] == "unapproved" else ""
        for lesion in filter(None, row.cells.get("unapproved", alone).split("; ")):
            column = "mask" if lesion == DRUSEN else f"{folder_name(lesion)}_mask"
            if name := row.cells.get(heading(column)):
                files.append((export / name).resolve())
    return files
