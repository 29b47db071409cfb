"""Pairs photographs with the masks that were made for them: PNG, COCO or labelme."""

from functools import partial
from pathlib import Path

import numpy as np

from drusenstudio.errors import InputError
from drusenstudio.exchange.importing.annotations import Annotation, read_annotations
from drusenstudio.exchange.importing.matching import Matches, parts_of
from drusenstudio.exchange.inputs import files_below, stem_of
from drusenstudio.fundus.masks import read_marks
from drusenstudio.fundus.reading import SUFFIXES


class MaskSource:
    """A folder of masks, or one JSON file. They match by stem, and by folder where a stem repeats."""

    def __init__(self, source: Path, photos: list[Path]) -> None:
        if not source.exists():
            raise InputError(f"{source}: no such folder of masks")
        self._source = source
        self._masks: list[Annotation] = []
        self.failures: list[str] = []
        root, files = (
            (source, files_below(source)) if source.is_dir() else (source.parent, [source])
        )
        own, labels = {photo.resolve() for photo in photos}, set[str]()
        for file in files:
            place, suffix = file.relative_to(root), file.suffix.lower()
            if suffix in SUFFIXES and file.resolve() not in own:
                self._masks.append(Annotation(place, partial(read_marks, file)))
            elif suffix == ".json":
                try:
                    self._masks += read_annotations(file, place, labels)
                except InputError as error:
                    self.failures.append(str(error))
        # A mask's own suffix says nothing of which photograph it is for.
        stems = [parts_of(mask.photo.parent / stem_of(mask.photo)) for mask in self._masks]
        self._matches = Matches(photos, stems)

    def read(self, photo: Path, shape: tuple[int, int]) -> np.ndarray | None:
        """The photograph's uint8 marks, or None if it has no mask."""
        if photo in self._matches.unclear:
            raise InputError(
                f"{photo}: several photographs or masks are named {photo.stem}, and no mask in "
                f"{self._source} is clearly this one's. Give the masks the same subfolders."
            )
        place = self._matches.found.get(photo)
        return None if place is None else self._masks[place].marks(shape)
