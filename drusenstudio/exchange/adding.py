"""Adds a batch of photographs to a study. One bad file does not stop the rest."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from drusenstudio.errors import InputError, StudyError
from drusenstudio.exchange.details import DetailsTable
from drusenstudio.exchange.inputs import find_photos
from drusenstudio.exchange.masks import MaskSource
from drusenstudio.labels import Mark
from drusenstudio.parallel import Progress, counted
from drusenstudio.study.photos import Arrival, Photo
from drusenstudio.study.study import Study


@dataclass
class Added:
    photos: list[Photo] = field(default_factory=list)
    duplicates: int = 0
    masks: int = 0
    without_mask: list[Path] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        counts = {
            "already in the study": self.duplicates,
            "with a mask": self.masks,
            "without a mask": len(self.without_mask),
            "refused": len(self.failures),
        }
        notes = "".join(f", {count} {what}" for what, count in counts.items() if count)
        return f"Photographs: {len(self.photos)} added{notes}"


def add_photos(
    study: Study,
    given: Iterable[Path],
    masks: Path | None = None,
    progress: Progress | None = None,
    details: Path | None = None,
) -> Added:
    """Add files and folders. Masks from the folder `masks` arrive approved."""
    files = find_photos(given, skip=[study.folder / "photos", *filter(None, [masks])])
    mask_source = MaskSource(masks, files) if masks else None
    table, added = DetailsTable(details) if details else None, Added()
    for file in counted(files, progress):
        try:
            arrival = Arrival.read(file)
            mask = mask_source.read(file, arrival.field.shape) if mask_source else None
        except InputError as error:
            added.failures.append(str(error))
            continue
        known = study.find_photo(arrival.pixels_sha256)
        photo = study.add_photo(arrival)
        if known:
            added.duplicates += 1
        else:
            added.photos.append(photo)
        try:  # before the mask, whose approval freezes the scale
            study.describe(photo, **table.of(file) if table else {})
        except (InputError, StudyError) as error:
            added.failures.append(str(error))
        if mask is not None:
            study.import_mask(photo, mask == Mark.DRUSEN.value, mask == Mark.CANNOT_GRADE.value)
            added.masks += 1
        elif mask_source:
            added.without_mask.append(file)
    added.failures += mask_source.failures if mask_source else []
    study.regroup()
    return added
