"""Adds a batch of photographs, masks or details to a study. One bad file does not stop the rest."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from drusenstudio.errors import ApprovedError, InputError, NotRedFreeError, OtherKindError
from drusenstudio.exchange.choices import Choices, questions, refusal, uncertain_scales
from drusenstudio.exchange.importing.details import DetailsTable
from drusenstudio.exchange.importing.masks.mask_set import MaskSet
from drusenstudio.exchange.importing.masks.meanings import Meanings
from drusenstudio.exchange.importing.masks.model import Graded
from drusenstudio.exchange.importing.matching import all_named
from drusenstudio.exchange.inputs import find_photos
from drusenstudio.grading.details import TEXTS
from drusenstudio.grading.geometry import revised
from drusenstudio.names import listed, subject_key
from drusenstudio.parallel import Progress, ahead, counted, or_refusal, refusing_if_too_large
from drusenstudio.study import Arrival, Origin, Photo, Study


@dataclass
class Added:
    """`photos` are the new ones, and `mapping` says how the masks were read.

    `notes` tell of what was passed over, and `failures` of refusals. `grey` has the files,
    with their refusals, that would be added if the user said that they are red-free.
    """

    photos: list[Photo] = field(default_factory=list)
    duplicates: list[Path] = field(default_factory=list)
    masks: int = 0
    without_mask: list[Path] = field(default_factory=list)
    described: int = 0
    mapping: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    grey: dict[Path, str] = field(default_factory=dict)
    passed_over: int = 0
    uncertain: list[Path] = field(default_factory=list)

    def __str__(self) -> str:
        counts = {
            "added": len(self.photos),
            "already in the study": len(self.duplicates),
            "with a mask": self.masks,
            "without a mask": len(self.without_mask),
            "with details": self.described,
            "passed over": self.passed_over,
            "refused": len(self.failures),
        }
        return (
            f"Photographs: {', '.join(f'{n} {what}' for what, n in counts.items() if n) or 'none'}"
        )

    @contextmanager
    def noting_failure(self) -> Iterator[None]:
        try:
            yield
        except (InputError, ApprovedError) as error:
            self.failures.append(refusal(error))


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
    ) -> None:
        given = list(given)
        self._named, self._choices = set(given), choices or Choices()
        self._files = find_photos(given, skip=[folder / "photos", *filter(None, [masks])])
        self.masks = MaskSet(masks, self._files, meanings, progress) if masks else None
        if self.masks:
            self._files = self.masks.photos
        self._table = DetailsTable(details, self._files) if details else None

    def take_as_red_free(self, files: list[Path]) -> None:
        """Make the next `add_to` read only these files, as red-free photographs."""
        self._files, self._choices = files, replace(self._choices, red_free=True)

    def _read(self, file: Path) -> tuple[Arrival, Graded | None, dict[str, Any]]:
        arrival = Arrival.read(file, self._choices.red_free)
        details = self._table.of(file) if self._table else {}
        revised(file, arrival.details, details, arrival.field)  # so that bad ones add nothing
        graded = self.masks.read(file, arrival.field.shape) if self.masks else None
        return arrival, graded, details

    def add_to(self, study: Study, progress: Progress | None = None) -> Added:
        """Raises UnclearMasksError, and adds nothing, if the masks' meaning is in doubt."""
        added = Added()
        if self.masks:
            self.masks.require_settled()
            added = Added(mapping=self.masks.mapping_used(), failures=list(self.masks.failures))
        arrivals = ahead(or_refusal(self._read), self._files, progress)
        for file, found in zip(self._files, arrivals, strict=True):
            if isinstance(found, OtherKindError) and file not in self._named:
                added.notes.append(f"{found}, so it was passed over")
                added.passed_over += 1
                continue
            if isinstance(found, NotRedFreeError):
                added.grey[file] = refusal(found)
            with added.noting_failure(), refusing_if_too_large(file):
                if isinstance(found, InputError):
                    raise found
                self._add(study, added, *found)
        study.learning.regroup()
        added.notes += self._table.notes if self._table else []
        added.notes += uncertain_scales(added.uncertain)
        added.notes += listed("Already in the study", added.duplicates)
        added.notes += all_named("Added without a mask", added.without_mask)
        added.notes += self.masks.notes() if self.masks else []
        return added

    def _add(
        self,
        study: Study,
        added: Added,
        arrival: Arrival,
        graded: Graded | None,
        details: dict[str, Any],
    ) -> None:
        if known := study.library.find(arrival.pixels_sha256):
            _check_same_subject(study, known, arrival, details)
            added.duplicates.append(arrival.path)
        for lesion in graded.lesions if graded else []:
            study.add_lesion(lesion)
        photo = study.add_photo(arrival)
        if not known:
            added.photos.append(photo)
        added.notes += filter(None, [arrival.note])
        # Details come before the mask, whose approval freezes the scale.
        if details:
            _describe(study, photo, details, graded)
            added.described += 1
        if chosen := self._choices.settling(study.grading.geometry(photo)):
            _describe(study, photo, chosen, graded)
        geometry = study.grading.geometry(photo)
        added.notes += questions(arrival.path, geometry)
        added.uncertain += [arrival.path] * geometry.scale_uncertain
        if graded is not None:
            _import_masks(study, photo, graded)
            added.masks += 1
        elif self.masks:
            added.without_mask.append(arrival.path)


def _describe(study: Study, photo: Photo, details: dict[str, Any], graded: Graded | None) -> None:
    """Masks that were imported while the scale was in question make way for their second import."""
    approval = study.approval(photo)
    if approval and approval.geometry.scale_question and graded and details.keys() - TEXTS:
        again = set(map(study.lesions.named, graded.lesions))
        frozen = approval.lesions.items()
        if all(one.origin == Origin.IMPORTED and name in again for name, one in frozen):
            study.reopen(photo, keep_mask=False)
    study.describe(photo, **details)


def _check_same_subject(
    study: Study, known: Photo, arrival: Arrival, details: dict[str, Any]
) -> None:
    """Only the file that a photograph came from may correct its subject."""
    here, offered = (
        study.library.details(known).subject,
        details.get("subject", arrival.details.subject),
    )
    same_file = os.path.abspath(arrival.path) == known.source
    if here and offered and subject_key(here) != subject_key(offered) and not same_file:
        raise InputError(
            f"{arrival.path}: it is the same picture as {known.source}, which has another subject"
        )


def _import_masks(study: Study, photo: Photo, graded: Graded) -> None:
    """An imported mask may replace an imported one, but never one that was made in the study."""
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
    given: Iterable[Path],
    masks: Path | None = None,
    progress: Progress | None = None,
    details: Path | None = None,
    mapping: Mapping[str, str] | None = None,
    lesion: str | None = None,
    choices: Choices | None = None,
) -> Added:
    """Add files and folders. Masks from the folder `masks` arrive approved, as `Meanings` says."""
    meanings = Meanings(mapping or {}, lesion, tuple(study.lesions.ever_used()))
    looking = progress if masks else None
    return Intake(study.folder, given, masks, details, meanings, looking, choices).add_to(
        study, progress
    )


def add_details(study: Study, file: Path, progress: Progress | None = None) -> Added:
    """Apply a table to the photographs already in a study."""
    photos = study.photos
    table = DetailsTable(file, [Path(photo.source) for photo in photos])
    added = Added(notes=table.notes)
    for photo in counted(photos, progress):
        with added.noting_failure():
            if details := table.of(Path(photo.source)):
                study.describe(photo, **details)
                added.described += 1
    return added
