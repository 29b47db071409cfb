"""One export: which photographs go out, with whose grading, and under which names."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from drusenstudio.analysis.subjects import is_blank, subject_score
from drusenstudio.errors import DamagedCopyError, DrusenStudioError, InputError, StudyError
from drusenstudio.exchange.exporting.screening import HeldBackError, Screening
from drusenstudio.exchange.exporting.splitting import split_by_subject
from drusenstudio.exchange.inputs import unique_stems
from drusenstudio.fundus.text import mask_of
from drusenstudio.grading.result import Answer, Result, SubjectScore, status
from drusenstudio.labels import DRUSEN, Mark
from drusenstudio.parallel import Progress, ahead, or_refusal
from drusenstudio.parallel import Result as Made
from drusenstudio.study import Approval, Listing, Photo, Study


class NothingExportedError(DrusenStudioError):
    """Every photograph of an export was missing, damaged or held back."""

    def __init__(self, reasons: Iterable[InputError]) -> None:
        super().__init__("\n".join(["Nothing was exported.", *map(str, reasons)]))


@dataclass(frozen=True)
class Options:
    """`split` gives the shares of subjects for training, validation and test.

    `screening` carries the user's decisions on pictures that may show text.
    """

    unapproved: bool = False
    identified: bool = False
    grader: str | None = None
    split: Sequence[float] | None = None
    screening: Screening | None = None


@dataclass(frozen=True, eq=False)
class Item:
    """A photograph on its way out. `name`, `subject` and `date` are what may be shown.

    `answers` has one answer for each lesion that goes out, in the study's order. A lesion that is
    not in it was not graded, which does not mean that it is absent. `answer` is that for drusen:
    where they were not graded, it is empty and its `problem` says so. `outlined` lists the lesions
    whose masks go out. It lacks any that no grader or model has looked for.
    """

    listed: Listing
    name: str
    subject: str
    date: str
    grader: str | None
    answer: Answer
    answers: dict[str, Answer]
    outlined: list[str]
    approval: Approval | None

    @property
    def status(self) -> str:
        """It is approved only if every lesion that goes out is."""
        return status(not self.unapproved)

    @property
    def unapproved(self) -> list[str]:
        """The lesions that go out as predictions."""
        return [lesion for lesion, answer in self.answers.items() if not answer.approved]

    def mask(self, lesion: str) -> np.ndarray:
        """Bool: a lesion that goes out."""
        return self.answers[lesion].mask & ~self.answers[lesion].ungradable

    @property
    def cannot_grade(self) -> np.ndarray:
        """Bool: where nothing is known. An ungradable photograph has no background at all."""
        answers = self.answers.values()
        unknown = np.logical_or.reduce([answer.ungradable for answer in answers])
        if any(answer.problem for answer in answers):
            unknown |= ~np.logical_or.reduce([answer.mask for answer in answers])
        return unknown

    def marks(self, lesion: str) -> np.ndarray:
        """Uint8: 0 for background, the lesion, and cannot grade."""
        answer, mask = self.answers[lesion], self.mask(lesion)
        unknown = ~mask if answer.problem else answer.ungradable
        return np.where(unknown, np.uint8(Mark.CANNOT_GRADE), mask)


class Dataset:
    """The approved photographs, each with the grading that the learner uses, unless `options` differ.

    Where `pictures` leave de-identified, text in them is blanked and counts as cannot grade.
    `skipped` gathers the photographs that `each` had to pass over, with the reasons.
    """

    def __init__(
        self,
        study: Study,
        options: Options,
        listed: list[Listing] | None = None,
        pictures: bool = True,
    ) -> None:
        if options.unapproved and study.masking.model:
            raise StudyError(f"{study.grader} is blinded, so predictions cannot be exported")
        self.study, self.options = study, options
        self.screening = options.screening or Screening(study)
        self._screened = pictures and not options.identified
        self.skipped: dict[Photo, InputError] = {}
        self.blanked: set[Photo] = set()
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
        self.splits = split_by_subject(study, self.listed, options.split) if options.split else {}

    def _grader(self, photo: Photo) -> str | None:
        return self._only or self.study.grading.deciding_grader(photo)

    def _goes_out(self, photo: Photo) -> bool:
        return self.options.unapproved or bool(self.study.approval(photo, self._grader(photo)))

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

    def _without_text(self, photo: Photo, answers: dict[str, Answer]) -> dict[str, Answer]:
        """Mark text as cannot grade. Letters that were taken for a lesion could be read in its mask."""
        if not (self._screened and (boxes := self.screening.boxes(photo))):
            return answers
        self.blanked.add(photo)
        text = mask_of(boxes, photo.shape)
        return {
            lesion: replace(one, mask=one.mask & ~text, ungradable=one.ungradable | text)
            for lesion, one in answers.items()
        }

    def held_back(self, progress: Progress | None = None) -> list[Photo]:
        """Look at every picture now, and list those that the user must decide on."""
        photos = [row.photo for row in self.listed] if self._screened else []
        held = ahead(or_refusal(self.screening.holds_back), photos, progress)
        return [photo for photo, answer in zip(photos, held, strict=True) if answer is True]

    def each(
        self, make: Callable[[Item], Made], progress: Progress | None
    ) -> Iterator[tuple[Item, Made]]:
        """Each item in order, with what `make` made of it on one of the cores.

        A photograph that is missing, damaged or held back goes to `skipped`, and the rest go on.
        """
        study, stems = self.study, unique_stems([Path(row.photo.source) for row in self.listed])

        def prepare(place: int) -> tuple[Item, Made]:
            row = self.listed[place]
            name, subject, date = stems[place], row.subject, row.date
            if not self.options.identified:
                (name, subject), date = codes_for(study, row), ""
            grader = self._grader(row.photo)
            approval = study.approval(row.photo, grader)
            answers = self._without_text(row.photo, self._answers(row.photo, grader, approval))
            outlined = [
                lesion
                for lesion, answer in answers.items()
                if lesion == DRUSEN or not is_blank(study, row.photo, answer)
            ]
            item = Item(
                row, name, subject, date, grader, _of_drusen(answers), answers, outlined, approval
            )
            return item, make(item)

        outcomes = ahead(or_refusal(prepare), range(len(stems)), progress)
        for outcome, row in zip(outcomes, self.listed, strict=True):
            if isinstance(outcome, DamagedCopyError | HeldBackError):
                self.skipped[row.photo] = outcome
            elif isinstance(outcome, InputError):
                raise outcome
            else:
                yield outcome
        if len(self.skipped) == len(self.listed):
            raise NothingExportedError(self.skipped.values())

    def pixels(self, item: Item) -> np.ndarray:
        """The photograph. Unless identifiers may go, it is black outside the field and over text."""
        photo = item.listed.photo
        if self.options.identified:
            return self.study.library.pixels(photo)
        return self.screening.blanked(photo)

    def measured(self, item: Item) -> tuple[Result, SubjectScore]:
        """Its numbers, and its visit's score from the gradings that this export would give."""

        def measure(photo: Photo) -> Result | None:
            if not self._goes_out(photo):
                return None
            grader = self._grader(photo)
            try:
                answer = self.study.answer(photo, grader=grader)
            except DamagedCopyError:  # it is reported when its own turn comes
                return None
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
