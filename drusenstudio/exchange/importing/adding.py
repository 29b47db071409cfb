"""Adds a batch of photographs, masks or details to a study. One bad file does not stop the rest."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from drusenstudio.errors import ApprovedError, InputError
from drusenstudio.exchange.importing.details import DetailsTable
from drusenstudio.exchange.importing.masks import MaskSource
from drusenstudio.exchange.inputs import find_photos
from drusenstudio.grading.geometry import revised
from drusenstudio.labels import DRUSEN, Mark
from drusenstudio.names import listed, subject_key
from drusenstudio.parallel import Progress, ahead, counted, or_refusal
from drusenstudio.study import Arrival, Origin, Photo, Study


@dataclass
class Added:
    """`photos` are the new ones. `notes` tell of what was passed over, and `failures` of refusals."""

    photos: list[Photo] = field(default_factory=list)
    duplicates: list[Path] = field(default_factory=list)
    masks: int = 0
    without_mask: list[Path] = field(default_factory=list)
    described: int = 0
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
    ) -> None:
        self._files = find_photos(given, skip=[folder / "photos", *filter(None, [masks])])
        self._masks = MaskSource(masks, self._files) if masks else None
        self._table = DetailsTable(details, self._files) if details else None

    def _read(self, file: Path) -> tuple[Arrival, np.ndarray | None, dict[str, Any]]:
        details, arrival = self._table.of(file) if self._table else {}, Arrival.read(file)
        revised(file, arrival.details, details, arrival.field)  # so that bad ones add nothing
        marks = self._masks.read(file, arrival.field.shape) if self._masks else None
        return arrival, marks, details

    def add_to(self, study: Study, progress: Progress | None = None) -> Added:
        added = Added(failures=list(self._masks.failures) if self._masks else [])
        for found in ahead(or_refusal(self._read), self._files, progress):
            with added.noting_failure():
                if isinstance(found, InputError):
                    raise found
                self._add(study, added, *found)
        study.learning.regroup()
        added.notes += self._table.notes if self._table else []
        added.notes += listed("Already in the study", added.duplicates)
        added.notes += listed("Added without a mask, as none has their stem", added.without_mask)
        return added

    def _add(
        self,
        study: Study,
        added: Added,
        arrival: Arrival,
        marks: np.ndarray | None,
        details: dict[str, Any],
    ) -> None:
        if known := study.library.find(arrival.pixels_sha256):
            _check_same_subject(study, known, arrival, details)
            added.duplicates.append(arrival.path)
        photo = study.add_photo(arrival)
        if not known:
            added.photos.append(photo)
        if details:  # before the mask, whose approval freezes the scale
            study.describe(photo, **details)
            added.described += 1
        if marks is not None:
            _import_mask(study, photo, marks)
            added.masks += 1
        elif self._masks:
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


def _import_mask(study: Study, photo: Photo, marks: np.ndarray) -> None:
    approval = study.approval(photo)
    drusen = approval and approval.lesions.get(DRUSEN)
    if (
        approval
        and drusen
        and drusen.origin != Origin.IMPORTED
        and not np.array_equal(approval.marks(), marks)
    ):
        raise ApprovedError(
            f"{photo.name} is approved by {approval.grader}. Reopen it, or import its mask as another grader."
        )
    study.grading.import_mask(photo, marks == Mark.LESION.value, marks == Mark.CANNOT_GRADE.value)


def add_photos(
    study: Study,
    given: Iterable[Path],
    masks: Path | None = None,
    progress: Progress | None = None,
    details: Path | None = None,
) -> Added:
    """Add files and folders. Masks from the folder `masks` arrive approved."""
    return Intake(study.folder, given, masks, details).add_to(study, progress)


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
