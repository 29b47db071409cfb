"""One export: which photographs go out, with whose grading, and under which names."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from drusenstudio.analysis.subjects import subject_score
from drusenstudio.errors import DrusenStudioError, InputError, StudyError
from drusenstudio.exchange.inputs import unique_stems
from drusenstudio.grading.result import Answer, Result, SubjectScore, status
from drusenstudio.labels import DRUSEN, Mark
from drusenstudio.parallel import Progress, ahead
from drusenstudio.parallel import Result as Made
from drusenstudio.study import Approval, Listing, Photo, Study


@dataclass(frozen=True)
class Options:
    """`split` gives the shares of subjects for training, validation and test."""

    unapproved: bool = False
    identified: bool = False
    grader: str | None = None
    split: Sequence[float] | None = None


@dataclass(frozen=True, eq=False)
class Item:
    """A photograph on its way out. `name`, `subject` and `date` are what may be shown.

    `answers` has one answer for each lesion that goes out, in the study's order. A lesion that is
    not in it was not graded, which does not mean that it is absent. `answer` is that for drusen:
    where they were not graded, it is empty and its `problem` says so.
    """

    listed: Listing
    name: str
    subject: str
    date: str
    grader: str | None
    answer: Answer
    answers: dict[str, Answer]
    approval: Approval | None

    @property
    def status(self) -> str:
        """It is approved only if every lesion that goes out is."""
        return status(all(answer.approved for answer in self.answers.values()))

    @property
    def marks(self) -> np.ndarray:
        """Uint8: 0 for background, drusen, and cannot grade. An ungradable one has no background."""
        answer = self.answer
        unknown = ~answer.mask if answer.problem else answer.ungradable
        return np.where(unknown, np.uint8(Mark.CANNOT_GRADE), answer.mask)


class Dataset:
    """The approved photographs, each with the grading that the learner uses, unless `options` differ."""

    def __init__(self, study: Study, options: Options, listed: list[Listing] | None = None) -> None:
        if options.unapproved and study.blinded:
            raise StudyError(f"{study.grader} is blinded, so predictions cannot be exported")
        self.study, self.options = study, options
        self._only = options.grader and study.graders.named(options.grader)
        if self._only and self._only not in study.graders:
            raise InputError(
                f"{study.folder}: no grader is named {self._only}. Its graders: {', '.join(study.graders)}"
            )
        listed = study.library.listing() if listed is None else listed
        self.listed = [row for row in listed if self._goes_out(row.photo)]
        self.left_out = len(listed) - len(self.listed)
        if not self.listed:
            by = f" by {self._only}" if self._only else ""
            raise DrusenStudioError(
                f"{study.folder}: nothing to export, as no photograph is approved{by}"
            )
        if not options.identified:  # the order of adding can tell who is who
            self.listed.sort(key=lambda row: study.codes.of("photo", row.photo.file))
        self.splits = self._split(options.split) if options.split else {}

    def _grader(self, photo: Photo) -> str | None:
        return self._only or self.study.grading.deciding_grader(photo)

    def _goes_out(self, photo: Photo) -> bool:
        return self.options.unapproved or bool(self.study.approval(photo, self._grader(photo)))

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

    def _answers(
        self, photo: Photo, grader: str | None, approval: Approval | None
    ) -> dict[str, Answer]:
        """The approved lesions, and with `unapproved` also the others that are turned on."""
        study, unapproved = self.study, self.options.unapproved
        wanted = {*(approval.lesions if approval else ()), *(study.lesions if unapproved else ())}
        answers = {
            lesion: study.answer(photo, grader=grader, lesion=lesion)
            for lesion in study.lesions.ever_used()
            if lesion in wanted
        }
        if not (unapproved or (answers and all(one.approved for one in answers.values()))):
            raise StudyError(f"{photo.name} was reopened meanwhile, so nothing was exported")
        return answers

    def each(
        self, make: Callable[[Item], Made], progress: Progress | None
    ) -> Iterator[tuple[Item, Made]]:
        """Each item in order, with what `make` made of it on one of the cores."""
        study, stems = self.study, unique_stems([Path(row.photo.source) for row in self.listed])

        def prepare(place: int) -> tuple[Item, Made]:
            row = self.listed[place]
            name, subject, date = stems[place], row.subject, row.date
            if not self.options.identified:
                (name, subject), date = codes_for(study, row), ""
            grader = self._grader(row.photo)
            approval = study.approval(row.photo, grader)
            answers = self._answers(row.photo, grader, approval)
            item = Item(row, name, subject, date, grader, _of_drusen(answers), answers, approval)
            return item, make(item)

        return ahead(prepare, range(len(stems)), progress)

    def pixels(self, item: Item) -> np.ndarray:
        """Cameras burn names in around the field, so that is blanked unless identifiers may go."""
        pixels = self.study.library.pixels(item.listed.photo)
        return pixels if self.options.identified else item.answer.field.blanked(pixels)

    def measured(self, item: Item) -> tuple[Result, SubjectScore]:
        """Its numbers, and its visit's score from the gradings that this export would give."""

        def measure(photo: Photo) -> Result | None:
            if not self._goes_out(photo):
                return None
            grader = self._grader(photo)
            answer = self.study.answer(photo, grader=grader)
            return Result.of(answer) if answer.approved or self.options.unapproved else None

        result = Result.of(item.answer)
        return result, subject_score(self.study, item.listed.photo, result, measure)


def _of_drusen(answers: dict[str, Answer]) -> Answer:
    """The answer for drusen. Where they were not graded, it is one that gives no numbers."""
    if DRUSEN in answers:
        return answers[DRUSEN]
    other = next(iter(answers.values()))
    return replace(
        other,
        lesion=DRUSEN,
        mask=np.zeros_like(other.mask),
        model="",
        quality="drusen were not graded",
        observed=replace(other.observed, gradable=None),
    )


def codes_for(study: Study, row: Listing) -> tuple[str, str]:
    """What stands for a photograph's name and its subject in a de-identified export."""
    subject = row.subject and study.codes.subject(row.subject)
    return study.codes.of("photo", row.photo.file), subject
