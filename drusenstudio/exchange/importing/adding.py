"""Adds a batch of photographs, masks or details to a study. One bad file does not stop the rest."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from drusenstudio.errors import ApprovedError, InputError
from drusenstudio.exchange.importing.details import DetailsTable
from drusenstudio.exchange.importing.masks.mask_set import MaskSet
from drusenstudio.exchange.importing.masks.meanings import Meanings
from drusenstudio.exchange.importing.masks.model import Graded
from drusenstudio.exchange.importing.matching import all_named
from drusenstudio.exchange.inputs import find_photos
from drusenstudio.grading.geometry import revised
from drusenstudio.names import listed, subject_key
from drusenstudio.parallel import Progress, ahead, counted, or_refusal, refusing_if_too_large
from drusenstudio.study import Arrival, Origin, Photo, Study


@dataclass
class Added:
    """`photos` are the new ones, and `mapping` says how the masks were read.

    `notes` tell of what was passed over, and `failures` of refusals.
    """

    photos: list[Photo] = field(default_factory=list)
    duplicates: list[Path] = field(default_factory=list)
    masks: int = 0
    without_mask: list[Path] = field(default_factory=list)
    described: int = 0
    mapping: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        counts = {
            "added": len(self.photos),
            "already in the study": len(self.duplicates),
            "with a mask": self.masks,
            "without a mask": len(self.without_mask),
            "with details": self.described,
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
            self.failures.append(str(error))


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
    ) -> None:
        self._files = find_photos(given, skip=[folder / "photos", *filter(None, [masks])])
        self.masks = MaskSet(masks, self._files, meanings, progress) if masks else None
        if self.masks:
            self._files = self.masks.photos
        self._table = DetailsTable(details, self._files) if details else None

    def _read(self, file: Path) -> tuple[Arrival, Graded | None, dict[str, Any]]:
        details, arrival = self._table.of(file) if self._table else {}, Arrival.read(file)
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
            with added.noting_failure(), refusing_if_too_large(file):
                if isinstance(found, InputError):
                    raise found
                self._add(study, added, *found)
        study.learning.regroup()
        added.notes += self._table.notes if self._table else []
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
        if details:  # before the mask, whose approval freezes the scale
            study.describe(photo, **details)
            added.described += 1
        if graded is not None:
            _import_masks(study, photo, graded)
            added.masks += 1
        elif self.masks:
            added.without_mask.append(arrival.path)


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
) -> Added:
    """Add files and folders. Masks from the folder `masks` arrive approved, as `Meanings` says."""
    meanings = Meanings(mapping or {}, lesion, tuple(study.lesions.ever_used()))
    intake = Intake(study.folder, given, masks, details, meanings, progress if masks else None)
    return intake.add_to(study, progress)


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
