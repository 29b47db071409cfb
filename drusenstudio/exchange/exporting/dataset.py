"""One export: which photographs go out, with whose grading, and under which names."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import numpy as np

from drusenstudio.analysis.progression import Choice, Progression, progression_of
from drusenstudio.analysis.subjects import is_blank, subject_score, times_of
from drusenstudio.errors import DamagedCopyError, DrusenStudioError, InputError, StudyError
from drusenstudio.exchange.exporting.screening import HeldBackError, Screening
from drusenstudio.exchange.exporting.splitting import split_by_subject
from drusenstudio.exchange.inputs import unique_stems
from drusenstudio.fundus.text import mask_of
from drusenstudio.grading.one_eye import MOST_PHOTOS
from drusenstudio.grading.result import Answer, Result, SubjectScore, status
from drusenstudio.labels import DRUSEN
from drusenstudio.names import natural_key, subject_key
from drusenstudio.parallel import Progress, ahead, or_refusal
from drusenstudio.study import Approval, Listing, Photo, PhotoReadings, Study

Made = TypeVar("Made")


class NothingExportedError(DrusenStudioError):
    """Every photograph of an export was missing, damaged or held back."""

    def __init__(self, reasons: Iterable[InputError]) -> None:
        super().__init__("\n".join(["Nothing was exported.", *map(str, reasons)]))


@dataclass(frozen=True)
class Options:
    """What the user has chosen for an export.

    `split` gives the shares of subjects for training, validation and test.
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
    readings: PhotoReadings

    @property
    def status(self) -> str:
        """Either approved or unapproved. It is approved only if every lesion that goes out is."""
        return status(not self.unapproved)

    @property
    def unapproved(self) -> list[str]:
        """The lesions that go out as predictions."""
        return [lesion for lesion, answer in self.answers.items() if not answer.approved]

    def mask(self, lesion: str) -> np.ndarray:
        """The bool mask of a lesion that goes out."""
        return self.answers[lesion].mask & ~self.answers[lesion].ungradable

    @property
    def cannot_grade(self) -> np.ndarray:
        """The bool mask of where nothing is known. An ungradable photograph has no background."""
        answers = self.answers.values()
        unknown = np.logical_or.reduce([answer.ungradable for answer in answers])
        if any(answer.problem for answer in answers):
            unknown |= ~np.logical_or.reduce([answer.mask for answer in answers])
        return unknown

    def unknown(self, lesion: str) -> np.ndarray:
        """The bool mask of where nothing is known of one lesion."""
        answer = self.answers[lesion]
        return ~self.mask(lesion) if answer.problem else answer.ungradable


class Dataset:
    """The approved photographs, each with the grading that decides, unless `options` differ.

    Where `pictures` leave de-identified, text in them is blanked and counts as cannot grade.
    `skipped` gathers the photographs that `each` had to pass over, with the reasons. `times`
    has the place in time of each that has a subject, and `questions` those whose answers may go out.
    """

    def __init__(
        self,
        study: Study,
        options: Options,
        listed: list[Listing] | None = None,
        pictures: bool = True,
    ) -> None:
        study.graders.require_identity("export")
        if options.unapproved and study.masking.model:
            raise StudyError(f"{study.grader} is blinded, so predictions cannot be exported")
        self.study, self.options = study, options
        self.screening = options.screening or Screening(study)
        self._screened = pictures and not options.identified
        self.skipped: dict[Photo, InputError] = {}
        self.blanked: set[Photo] = set()
        self._only = study.graders.named(options.grader) if options.grader else None
        if self._only and self._only not in study.graders:
            raise InputError(
                f"{study.folder}: no grader is named {self._only}. Its graders: {', '.join(study.graders)}"
            )
        everything = study.library.listing()
        listed = everything if listed is None else listed
        self._photos = {row.photo.id: row.photo for row in everything}
        self.times = times_of(everything)
        self._subject_sizes = Counter(subject_key(row.subject) for row in everything)
        self.rows = [row for row in listed if self._goes_out(row.photo)]
        self.left_out = len(listed) - len(self.rows)
        if not self.rows:
            by = f" by {self._only}" if self._only else ""
            raise DrusenStudioError(
                f"{study.folder}: nothing to export, as no photograph is approved{by}"
            )
        stems = unique_stems([Path(row.photo.source) for row in self.rows])
        self._stems = {row.photo: stem for row, stem in zip(self.rows, stems, strict=True)}
        self.rows.sort(key=self._place_in_tables)
        asked = study.grading.form.questions(retired=True)
        self.questions = [one for one in asked if options.identified or not one.free_text]
        self._result = lru_cache(32)(self._measure)  # a visit's score needs each of its results
        self._progression = lru_cache(4)(self._follow)  # each of an eye's reports shows it
        self.splits = split_by_subject(study, self.rows, options.split) if options.split else {}

    def _place_in_tables(self, row: Listing) -> tuple[object, ...]:
        """Orders rows by subject, eye and visit. De-identified, only codes break the ties."""
        study, when = self.study, self.times.get(row.photo)
        subject: object
        last: object
        if self.options.identified:
            subject, last = natural_key(subject_key(row.subject)), row.photo.id
        else:  # the order of adding can tell who is who
            last, subject = codes_for(study, row)
        if when is None:
            return False, last
        eye = row.eye or study.library.placement(row.photo).geometry.eye
        return True, subject, eye, when.order, last

    def _grader(self, photo: Photo) -> str | None:
        return self._only or self.study.grading.deciding_grader(photo)

    def _goes_out(self, photo: Photo) -> bool:
        return self.options.unapproved or bool(self.study.approval(photo, self._grader(photo)))

    def _answers(
        self, photo: Photo, grader: str | None, approval: Approval | None, unapproved: bool
    ) -> dict[str, Answer]:
        """The approved lesions, and with `unapproved` also the others that are turned on."""
        study = self.study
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

    def _item(
        self, row: Listing, grader: str | None, readings: PhotoReadings, unapproved: bool
    ) -> Item:
        study, photo = self.study, row.photo
        name, subject, date = self._stems[photo], row.subject, row.date
        if not self.options.identified:
            (name, subject), date = codes_for(study, row), ""
        approval = study.approval(photo, grader)
        answers = self._without_text(photo, self._answers(photo, grader, approval, unapproved))
        outlined = [
            lesion
            for lesion, answer in answers.items()
            if lesion == DRUSEN or not is_blank(study, photo, answer)
        ]
        drusen = _of_drusen(answers)
        return Item(row, name, subject, date, grader, drusen, answers, outlined, approval, readings)

    def by_each_grader(self, item: Item) -> list[Item]:
        """The photograph as each grader who has approved it graded it, in order of name."""
        return [
            item
            if grader == item.grader and not item.unapproved
            else self._item(item.listed, grader, item.readings, unapproved=False)
            for grader in sorted(item.readings.approved)
            if self._only in (None, grader)
        ]

    def held_back(self, progress: Progress | None = None) -> list[Photo]:
        """Look at every picture now, and list those that the user must decide on."""
        photos = [row.photo for row in self.rows] if self._screened else []
        held = ahead(or_refusal(self.screening.holds_back), photos, progress)
        return [photo for photo, answer in zip(photos, held, strict=True) if answer is True]

    def each(
        self, make: Callable[[Item], Made], progress: Progress | None
    ) -> Iterator[tuple[Item, Made]]:
        """Each item in order, with what `make` made of it on one of the cores.

        A photograph that is missing, damaged or held back goes to `skipped`, and the rest go on.
        """
        readings = {one.photo: one for one in self.study.readings.all()}

        def prepare(row: Listing) -> tuple[Item, Made]:
            grader = self._grader(row.photo)  # this raises if it has been removed meanwhile
            item = self._item(row, grader, readings[row.photo], self.options.unapproved)
            return item, make(item)

        outcomes = ahead(or_refusal(prepare), self.rows, progress)
        for outcome, row in zip(outcomes, self.rows, strict=True):
            if isinstance(outcome, DamagedCopyError | HeldBackError):
                self.skipped[row.photo] = outcome
            elif isinstance(outcome, InputError):
                raise outcome
            else:
                yield outcome
        if len(self.skipped) == len(self.rows):
            raise NothingExportedError(self.skipped.values())

    def pixels(self, item: Item) -> np.ndarray:
        """The photograph. Unless identifiers may go, it is black outside the field and over text."""
        photo = item.listed.photo
        if self.options.identified:
            return self.study.library.pixels(photo)
        return self.screening.blanked(photo)

    def _measure(self, photo: Photo, grader: str | None) -> Result | None:
        """A grader's approved drusen, or None if they have not approved them."""
        approval = self.study.approval(photo, grader)
        if approval is None or DRUSEN not in approval.lesions:
            return None
        return Result.of(self.study.answer(photo, grader=grader))

    def measured(self, item: Item, own_score: bool = False) -> tuple[Result, SubjectScore]:
        """An item's drusen, and its visit's score from the gradings that this export would give.

        With `own_score`, the visit's other photographs count only as this item's grader read them.
        """

        def measure(photo: Photo) -> Result | None:
            return self._result(photo, item.grader if own_score else self._grader(photo))

        photo = item.listed.photo
        as_approved = item.answer.approved and photo not in self.blanked
        kept = self._result(photo, item.grader) if as_approved else None
        result = kept or Result.of(item.answer)
        return result, subject_score(self.study, photo, result, measure)

    def is_unaligned(self, photo: Photo) -> bool:
        """Whether a photograph's eye has others, and it aligns with none of them."""
        placement = self.study.library.placement(photo)
        return bool(placement.strangers) and len(placement.moves) == 1

    def progression(self, photo: Photo, lesion: str = DRUSEN) -> Progression | None:
        """A photograph's eye over time, from this export's gradings. None if the eye is not known."""
        (row,) = self.study.library.listing(photo)
        too_many = self._subject_sizes[subject_key(row.subject)] > MOST_PHOTOS
        if not row.subject or too_many or not self.study.library.placement(photo).geometry.eye:
            return None
        return self._progression(min(self.study.library.placement(photo).moves), lesion)

    def _follow(self, photo_id: int, lesion: str) -> Progression:
        choice = Choice(lesion, self._only, self.options.unapproved)
        return progression_of(self.study, self._photos[photo_id], choice)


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
        quality="drusen were not graded",  # a fault of quality withholds every number
        observed=replace(other.observed, gradable=None),
    )


def codes_for(study: Study, row: Listing) -> tuple[str, str]:
    """What stands for a photograph's name and its subject in a de-identified export."""
    subject = row.subject and study.codes.subject(row.subject)
    return study.codes.of("photo", row.photo.file), subject
