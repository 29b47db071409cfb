"""Finds the photographs that a user means, and gives each a name for its outputs."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from drusenstudio.errors import InputError
from drusenstudio.exchange.outputs import written_by_export, written_by_segment
from drusenstudio.files import shortened
from drusenstudio.fundus.reading import is_picture
from drusenstudio.names import folded

_LONGEST_STEM_BYTES = 250  # with a suffix, the 255 that file systems allow


def find_photos(given: Iterable[Path], skip: Iterable[Path] = ()) -> list[Path]:
    """Files as given, and the pictures below each folder except those under `skip`."""
    skipped = [folder.resolve() for folder in skip]
    found: dict[Path, Path] = {}
    for path in given:
        # A folder that is asked for by name is read even if it lies in a skipped one.
        avoid = [folder for folder in skipped if not path.resolve().is_relative_to(folder)]
        files = _pictures_below(path, avoid) if os.path.isdir(path) else [path]
        if not files:
            raise InputError(f"{path}: the folder holds no photographs")
        for file in files:
            found.setdefault(Path(os.path.abspath(file)), file)
    return list(found.values())


def files_below(folder: Path) -> list[Path]:
    """In order, without hidden ones."""
    found = (file for file in folder.rglob("*") if os.path.isfile(file))
    return sorted(
        file
        for file in found
        if not any(part.startswith(".") for part in file.relative_to(folder).parts)
    )


def _pictures_below(folder: Path, avoid: list[Path]) -> list[Path]:
    return [
        file
        for file in files_below(folder)
        if is_picture(file)
        and not any(file.resolve().is_relative_to(skipped) for skipped in avoid)
        and (file.parent == folder or not _is_result(file))
    ]


def _is_result(file: Path) -> bool:
    """Whether it is a mask or overlay of ours, which may lie below a folder of photographs."""
    folder = file.parent.parent if file.parent.parent.name == "lesions" else file.parent
    return folder.name in ("masks", "overlays", "lesions", "segmentations") and (
        written_by_segment(folder.parent) or written_by_export(folder.parent)
    )


def stem_of(file: Path) -> str:
    """A name such as 1.2.840.5 has no suffix to drop."""
    return file.stem if file.suffix[1:2].isalpha() else file.name


def unique_stems(files: list[Path]) -> list[str]:
    """Each file's stem. Where stems repeat, the folder's name and then a number tell them apart."""
    repeats = Counter(folded(stem_of(file)) for file in files)
    taken = {stem for stem, count in repeats.items() if count == 1}
    stems = []
    for file in files:
        stem = stem_of(file)
        if repeats[folded(stem)] > 1:
            stem = base = f"{file.absolute().parent.name}_{stem}"
            number = 1
            while folded(stem) in taken:
                number += 1
                stem = f"{base}_{number}"
            taken.add(folded(stem))
        stems.append(shortened(stem, _LONGEST_STEM_BYTES))
    return stems
