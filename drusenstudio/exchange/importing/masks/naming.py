"""Undoes what annotation tools add to a photograph's name."""

import re
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath

from drusenstudio.exchange.importing.matching import without_suffix

_UPLOADED = re.compile(r"([0-9a-f]{8})-(.+)")
_ROBOFLOW = re.compile(r"(.+)_[a-z]{3,4}\.rf\.\w{32}", re.IGNORECASE)
_ROBOFLOW_SPLITS = ("train", "valid", "test")
_ADDED = re.compile(
    r"^(mask[ _-]of|mask)[ _-]|[ _.-]("
    r"masks?|labels?|seg|segmentation|simple[ _]segmentation|probabilities|object[ _]identities"
    r"|object[ _]predictions|annotations?|gt|lbl|binary)$",
    re.IGNORECASE,
)


def with_names_before_upload(paths: list[str]) -> list[list[str]]:
    """Each path, and then its name without the random prefix that Label Studio gives an upload.

    Dates and patients' numbers have eight digits too, so every name must have such a prefix,
    and one of them must mix letters in as no patient's number does.
    """
    found = [match for path in paths if (match := _UPLOADED.fullmatch(PurePosixPath(path).name))]
    if len(found) < len(paths) or not any(re.search(r"\d[a-f]", one[1]) for one in found):
        return [[path] for path in paths]
    return [[path, one[0], one[2]] for path, one in zip(paths, found, strict=True)]


def plainer_names(path: PurePosixPath) -> Iterator[PurePosixPath]:
    """The path, and then the same without each addition that a tool is known to make."""
    yield path
    stem = without_suffix(path.name)
    if (plain := _ADDED.sub("", stem)) != stem:
        yield path.parent / (stem := plain)
    if renamed := _ROBOFLOW.fullmatch(stem):
        folders = [one for one in path.parent.parts if one not in _ROBOFLOW_SPLITS]
        yield PurePosixPath(*folders, stem)
        yield PurePosixPath(*folders, renamed[1])


def split_label(
    path: PurePosixPath, is_label: Callable[[str], bool]
) -> Iterator[tuple[PurePosixPath, str]]:
    """The ways to read a path as a photograph's and a label: drusen/OD, OD_drusen, OD/drusen."""
    for place, part in enumerate(path.parts):
        if is_label(part) and len(path.parts) > 1:
            yield PurePosixPath(*path.parts[:place], *path.parts[place + 1 :]), part
    for gap in re.finditer(r"[ _.-]", path.name):
        if gap.start() and is_label(label := path.name[gap.end() :]):
            yield path.parent / path.name[: gap.start()], label
