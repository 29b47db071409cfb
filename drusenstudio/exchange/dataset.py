"""One export: which photographs go out, under which names, and all of them or none."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from drusenstudio.errors import DrusenStudioError
from drusenstudio.exchange.inputs import unique_stems
from drusenstudio.grading.result import Answer
from drusenstudio.parallel import Progress, counted
from drusenstudio.study.gradings import Approval
from drusenstudio.study.listing import Listing
from drusenstudio.study.study import Study


@dataclass(frozen=True)
class Options:
    """`split` gives the shares of subjects for training, validation and test."""

    unapproved: bool = False
    identified: bool = False
    split: tuple[float, float, float] | None = None


@dataclass(frozen=True, eq=False)
class Item:
    """A photograph on its way out. `name`, `subject` and `date` are what may be shown."""

    listed: Listing
    name: str
    subject: str
    date: str
    answer: Answer
    approval: Approval | None


class Dataset:
    """Photographs by the present grader: the approved ones, unless `options` says otherwise."""

    def __init__(self, study: Study, options: Options, listed: list[Listing] | None = None) -> None:
        self.study, self.options = study, options
        listed = study.listing() if listed is None else listed
        self.listed = [row for row in listed if options.unapproved or row.status == "approved"]
        self.left_out = len(listed) - len(self.listed)
        if not self.listed:
            raise DrusenStudioError(
                f"{study.folder}: {study.grader} has approved no photograph, so there is nothing to export"
            )
        if not options.identified:  # the order of adding can tell who is who
            self.listed.sort(key=lambda row: study.code("photo", row.photo.file))

    def subject(self, row: Listing) -> str:
        return (
            row.subject
            if self.options.identified or not row.subject
            else self.study.code("subject", row.subject)
        )

    def items(self, progress: Progress | None) -> Iterator[Item]:
        study, identified = self.study, self.options.identified
        stems = unique_stems([Path(row.photo.source) for row in self.listed])
        for row, stem in zip(counted(self.listed, progress), stems, strict=True):
            name = stem if identified else study.code("photo", row.photo.file)
            yield Item(
                row,
                name,
                self.subject(row),
                row.date * identified,
                study.answer(row.photo),
                study.approval(row.photo),
            )

    def pixels(self, item: Item) -> np.ndarray:
        """Cameras burn names in around the field, so that is blanked unless identifiers may go."""
        pixels = self.study.pixels(item.listed.photo)
        return pixels if self.options.identified else item.answer.field.blanked(pixels)


@contextmanager
def whole_folder(out: Path) -> Iterator[Path]:
    """Yield a folder to fill. It takes the name of `out`, which must be absent or empty, at the end."""
    out = out.resolve()
    draft = out.with_name(f"{out.name}.incomplete-{os.getpid()}")
    try:
        if out.exists() and any(out.iterdir()):
            raise DrusenStudioError(f"{out}: the folder is not empty. Choose a new one.")
        draft.mkdir(parents=True)
        try:
            yield draft
            if out.exists():
                out.rmdir()
            draft.rename(out)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    except OSError as error:
        raise DrusenStudioError(f"{out}: cannot be written: {error.strerror}") from error
