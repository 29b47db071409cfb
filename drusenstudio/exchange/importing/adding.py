"""Adds photographs to a study, with their details and masks. A bad file does not stop the rest."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from drusenstudio.errors import ApprovedError, InputError, NotRedFreeError, OtherKindError
from drusenstudio.exchange.choices import Choices, refusal
from drusenstudio.exchange.importing.added import Added
from drusenstudio.exchange.importing.details import DetailsTable
from drusenstudio.exchange.importing.masks.mask_set import MaskSet
from drusenstudio.exchange.importing.masks.meanings import Meanings
from drusenstudio.exchange.importing.masks.model import Graded
from drusenstudio.exchange.importing.name_patterns import NamePattern, Names
from drusenstudio.exchange.inputs import find_photos
from drusenstudio.grading.details import TEXTS, Details
from drusenstudio.grading.geometry import revised
from drusenstudio.names import subject_key
from drusenstudio.parallel import Progress, ahead, counted, or_refusal, refusing_if_too_large
from drusenstudio.study import Arrival, Origin, Photo, Study

Location = str | os.PathLike[str]


class Intake:
    """What is to be added to the study in `folder`. A bad folder or table is refused at once."""

    def __init__(
        self,
        folder: Path,
        given: Iterable[Path],
        masks: Path | None = None,
        details: Path | None = None,
        meanings: Meanings | None = None,
        progress: Progress | None = None,
        choices: Choices | None = None,
        names: str | None = None,
    ) -> None:
        given = list(given)
        self._named, self._choices = set(given), choices or Choices()
        self.files = find_photos(given, skip=[folder / "photos", *filter(None, [masks])])
        self.masks = MaskSet(masks, self.files, meanings, progress) if masks else None
        if self.masks:
            self.files = self.masks.photos
        self._table = DetailsTable(details, self.files) if details else None
        self._names: Names | None = None
        if names is not None:
            self.read_names(names)

    def read_names(self, pattern: str) -> None:
        """Take details from the files' names too. Raises InputError if the pattern fits none."""
        names = Names(NamePattern(pattern), self.files)
        names.require_some()
        self._names = names

    def take_as_red_free(self, files: list[Path]) -> None:
        """Make the next `add_to` read only these files, as red-free photographs."""
        self.files, self._choices = files, replace(self._choices, red_free=True)

    def _read(self, file: Path) -> tuple[Arrival, Graded | None, dict[str, Any]]:
        arrival = Arrival.read(file, self._choices.red_free)
        details = self._details_of(file)
        revised(file, arrival.details, details, arrival.field)  # so that bad ones add nothing
        graded = self.masks.read(file, arrival.field.shape) if self.masks else None
        return arrival, graded, details

    def _details_of(self, file: Path) -> dict[str, Any]:
        """What the file's name and the table say. Raises InputError if they disagree."""
        named = self._names.of(file) if self._names else {}
        tabled = self._table.of(file) if self._table else {}
        if name := _first_difference(Details.checked(**named), Details.checked(**tabled)):
            raise InputError(
                f"{file}: its name gives the {name} {named[name]}, but the table {tabled[name]}"
            )
        return named | tabled

    def add_to(self, study: Study, progress: Progress | None = None) -> Added:
        """Add the photographs with their details and masks.

        Raises UnclearMasksError, and adds nothing, if the masks' meaning is in doubt.
        """
        study.graders.require_identity("import photographs")
        added = Added()
        if self.masks:
            self.masks.require_meanings()
            added = Added(mapping=self.masks.mapping_used(), failures=list(self.masks.failures))
        # An eye's visits share a scale, so a subject's photographs wait until all have arrived.
        for file, photo in counted(self._add_all(study, added, progress), progress):
            with added.noting_failure(), refusing_if_too_large(file):
                graded = self.masks.read(file, photo.shape) if self.masks else None
                self._finish(study, added, file, photo, graded)
        study.learning.regroup()
        added.notes += self._table.notes if self._table else []
        added.notes += self._names.notes if self._names else []
        added.sum_up()
        added.notes += self.masks.notes() if self.masks else []
        return added

    def _add_all(
        self, study: Study, added: Added, progress: Progress | None
    ) -> list[tuple[Path, Photo]]:
        """Add and describe every file. Those with a subject are returned, still to be finished."""
        unfinished = []
        arrivals = ahead(or_refusal(self._read), self.files, progress)
        for file, found in zip(self.files, arrivals, strict=True):
            if isinstance(found, OtherKindError) and file not in self._named:
                added.notes.append(f"{found}, so it was passed over")
                added.passed_over += 1
                continue
            if isinstance(found, NotRedFreeError):
                added.grey[file] = refusal(found)
            with added.noting_failure(), refusing_if_too_large(file):
                if isinstance(found, InputError):
                    raise found
                arrival, graded, details = found
                photo = self._add(study, added, arrival, graded, details)
                if study.library.details(photo).subject:
                    unfinished.append((file, photo))
                else:
                    self._finish(study, added, file, photo, graded)
        return unfinished

    def _add(
        self,
        study: Study,
        added: Added,
        arrival: Arrival,
        graded: Graded | None,
        details: dict[str, Any],
    ) -> Photo:
        if known := study.library.find(arrival.pixels_sha256):
            _check_same_visit(study, known, arrival, details)
            added.duplicates.append(arrival.path)
        for lesion in graded.lesions if graded else []:
            study.add_lesion(lesion)
        photo = study.add_photo(arrival)
        if not known:
            added.photos.append(photo)
        if arrival.note:
            added.notes.append(arrival.note)
        if self._names and _overrules_tags(self._names.of(arrival.path), arrival.details):
            added.tags_overruled.append(arrival.path)
        if details:
            _describe(study, photo, details, graded)
            added.described += 1
        return photo

    def _finish(
        self, study: Study, added: Added, file: Path, photo: Photo, graded: Graded | None
    ) -> None:
        """Settle a photograph's scale, then approve its masks, which freezes that scale."""
        if chosen := self._choices.detail_changes(study.grading.geometry(photo)):
            _describe(study, photo, chosen, graded)
        added.note_geometry(study, photo, file)
        if graded is not None:
            _import_masks(study, photo, graded)
            added.masks += 1
        elif self.masks:
            added.without_mask.append(file)


def _describe(study: Study, photo: Photo, details: dict[str, Any], graded: Graded | None) -> None:
    """Store details, first reopening masks that were imported while the scale was in question."""
    approval = study.approval(photo)
    if approval and approval.geometry.scale_question and graded and details.keys() - TEXTS:
        again = set(map(study.lesions.named, graded.lesions))
        frozen = approval.lesions.items()
        if all(one.origin == Origin.IMPORTED and name in again for name, one in frozen):
            study.reopen(photo, keep_mask=False)
    study.describe(photo, **details)


def _first_difference(first: Details, second: Details) -> str:
    """The first of subject, eye, date and visit that both give and on which they differ, or ""."""
    for name in TEXTS:
        one, other = getattr(first, name), getattr(second, name)
        if one and other and subject_key(one) != subject_key(other):
            return name
    return ""


def _overrules_tags(named: dict[str, str], tagged: Details) -> bool:
    return bool(_first_difference(Details.checked(**named), replace(tagged, eye=tagged.dicom_eye)))


def _check_same_visit(
    study: Study, known: Photo, arrival: Arrival, details: dict[str, Any]
) -> None:
    """Refuse a second copy of a picture that is filed under another subject, eye or visit.

    Only the file that a photograph came from may correct these.
    """
    if os.path.abspath(arrival.path) == known.source:
        return
    offered = Details.checked(**{"subject": arrival.details.subject} | details)
    if name := _first_difference(study.library.details(known), offered):
        raise InputError(
            f"{arrival.path}: it is the same picture as {known.source}, which has another {name}"
        )


def _import_masks(study: Study, photo: Photo, graded: Graded) -> None:
    """Approve the masks. They may replace imported ones, but never ones made in the study."""
    masks = {study.lesions.named(name): mask for name, mask in graded.lesions.items()}
    approval = study.approval(photo)
    for lesion, frozen in approval.lesions.items() if approval else []:
        assert approval
        if frozen.origin == Origin.IMPORTED:
            continue
        before = approval.mask(lesion)
        if not np.array_equal(before, masks.get(lesion, before) & ~graded.ungradable) or (
            lesion in masks and not np.array_equal(approval.ungradable(), graded.ungradable)
        ):
            raise ApprovedError(
                f"{photo.name} is approved by {approval.grader}. "
                "Reopen it, or import its mask as another grader."
            )
        masks.pop(lesion, None)
    if masks:
        study.grading.import_masks(photo, masks, graded.ungradable)


def add_photos(
    study: Study,
    given: Iterable[Location] | Location,
    masks: Location | None = None,
    progress: Progress | None = None,
    details: Location | None = None,
    mapping: Mapping[str, str] | None = None,
    lesion: str | None = None,
    choices: Choices | None = None,
    names: str | None = None,
) -> Added:
    """Add files and folders to a study, as the `add` command does.

    `names` is a pattern such as "{subject}_{eye}_visit{visit}", and `details` is a table.
    Masks from the folder `masks` arrive approved, and `mapping` and `lesion` say what they show.
    """
    intake = Intake(
        study.folder,
        map(Path, [given] if isinstance(given, str | os.PathLike) else given),
        Path(masks) if masks else None,
        Path(details) if details else None,
        Meanings(mapping or {}, lesion, tuple(study.lesions.ever_used())),
        progress if masks else None,
        choices,
        names,
    )
    return intake.add_to(study, progress)
