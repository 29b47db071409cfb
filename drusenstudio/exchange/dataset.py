"""One export: which photographs go out, under which names, and all of them or none."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from drusenstudio.errors import DrusenStudioError, InputError
from drusenstudio.exchange.inputs import folded, unique_stems
from drusenstudio.grading.result import Answer
from drusenstudio.labels import Mark
from drusenstudio.parallel import Progress, counted
from drusenstudio.study.gradings import Approval
from drusenstudio.study.listing import Listing
from drusenstudio.study.photos import Photo
from drusenstudio.study.study import Study


@dataclass(frozen=True)
class Options:
    """`split` gives the shares of subjects for training, validation and test."""

    unapproved: bool = False
    identified: bool = False
    grader: str | None = None
    split: Sequence[float] | None = None


@dataclass(frozen=True, eq=False)
class Item:
    """A photograph on its way out. `name`, `subject` and `date` are what may be shown."""

    listed: Listing
    name: str
    subject: str
    date: str
    answer: Answer
    approval: Approval | None

    @property
    def status(self) -> str:
        return "approved" if self.approval else "unapproved"

    @property
    def marks(self) -> np.ndarray:
        """Uint8: 0 for background, drusen, and cannot grade. An ungradable one has no background."""
        answer = self.answer
        unknown = ~answer.mask if answer.problem else answer.ungradable
        return np.where(unknown, np.uint8(Mark.CANNOT_GRADE), answer.mask)


class Dataset:
    """The approved photographs, each with the grading that the learner uses, unless `options` differ."""

    def __init__(self, study: Study, options: Options, listed: list[Listing] | None = None) -> None:
        self.study, self.options = study, options
        listed = study.listing() if listed is None else listed
        grader = options.grader or (study.grader if study.blinded else None)
        self._graders = {row.photo: study.deciding_grader(row.photo, grader) for row in listed}
        self._fallback = grader or study.grader
        self.listed = [row for row in listed if options.unapproved or self._graders[row.photo]]
        self.left_out = len(listed) - len(self.listed)
        if not self.listed:
            by = f" by {grader}" if grader else ""
            raise DrusenStudioError(
                f"{study.folder}: nothing to export, as no photograph is approved{by}"
            )
        if not options.identified:  # the order of adding can tell who is who
            self.listed.sort(key=lambda row: study.code("photo", row.photo.file))
        self.splits = self._split(options.split) if options.split else {}

    def _split(self, shares: Sequence[float]) -> dict[Photo, str]:
        if not (min(shares) >= 0 and 0 < sum(shares) < np.inf):
            raise InputError("a split's shares cannot be negative, or all zero")
        if unknown := [row.photo.name for row in self.listed if not row.subject]:
            raise InputError(
                f"{unknown[0]}: a split by subject needs every photograph's subject ({len(unknown)} lack one)"
            )
        codes = {row.photo: codes_for(self.study, row)[1] for row in self.listed}
        subjects = sorted(set(codes.values()))  # codes are random, so this is a shuffle
        parts = np.searchsorted(
            np.cumsum(shares) / sum(shares), (np.arange(len(subjects)) + 0.5) / len(subjects)
        )
        names = dict(
            zip(subjects, np.array(["train", "validation", "test"])[parts].tolist(), strict=True)
        )
        return {photo: names[code] for photo, code in codes.items()}

    def items(self, progress: Progress | None) -> Iterator[Item]:
        """While an item is in hand, the study answers as its grader."""
        study, identified = self.study, self.options.identified
        stems = unique_stems([Path(row.photo.source) for row in self.listed])
        for row, stem in zip(counted(self.listed, progress), stems, strict=True):
            names = (stem, row.subject, row.date) if identified else (*codes_for(study, row), "")
            with study.working_as(self._graders[row.photo] or self._fallback):
                yield Item(
                    row,
                    names[0],
                    names[1],
                    names[2],
                    study.answer(row.photo),
                    study.approval(row.photo),
                )

    def pixels(self, item: Item) -> np.ndarray:
        """Cameras burn names in around the field, so that is blanked unless identifiers may go."""
        pixels = self.study.pixels(item.listed.photo)
        return pixels if self.options.identified else item.answer.field.blanked(pixels)


def codes_for(study: Study, row: Listing) -> tuple[str, str]:
    """What stands for a photograph's name and its subject in a de-identified export."""
    return study.code("photo", row.photo.file), row.subject and study.code(
        "subject", folded(row.subject)
    )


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
