"""Gives details to many photographs that are already in a study."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from drusenstudio.exchange.importing.added import Added
from drusenstudio.exchange.importing.details import DetailsTable
from drusenstudio.exchange.importing.name_patterns import NamePattern, Names
from drusenstudio.parallel import Progress, counted
from drusenstudio.study import Photo, Study


def sources(study: Study) -> list[Path]:
    """The paths from which a study's photographs were added."""
    study.graders.require_identity("read the photographs' names")
    return [Path(photo.source) for photo in study.photos]


def add_details(study: Study, file: Path, progress: Progress | None = None) -> Added:
    """Take details from a table."""
    table = DetailsTable(file, sources(study))
    return _describe_all(study, study.photos, table.of, table.notes, progress)


def add_named_details(study: Study, pattern: str, progress: Progress | None = None) -> Added:
    """Take details, by a pattern, from the paths that the photographs were added from."""
    names = Names(NamePattern(pattern), sources(study))
    names.require_some()
    return _describe_all(study, study.photos, names.of, names.notes, progress)


def add_same_details(
    study: Study, photos: list[Photo], details: dict[str, Any], progress: Progress | None = None
) -> Added:
    """Give several photographs the same details. Any that refuses them is named."""
    study.graders.require_identity("edit details")
    return _describe_all(study, photos, lambda _: details, [], progress)


def _describe_all(
    study: Study,
    photos: list[Photo],
    details_of: Callable[[Path], dict[str, Any]],
    notes: list[str],
    progress: Progress | None,
) -> Added:
    added, described = Added(notes=notes), []
    for photo in counted(photos, progress):
        with added.noting_failure():
            if details := details_of(Path(photo.source)):
                study.describe(photo, **details)
                described.append(photo)
    added.described = len(described)
    for photo in counted(described, progress):  # only now is each eye's set of visits known
        with added.noting_failure():
            added.note_geometry(study, photo, Path(photo.source))
    added.sum_up()
    return added
