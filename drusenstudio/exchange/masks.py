"""Pairs photographs with the masks that were made for them: PNG, COCO or labelme."""

from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np

from drusenstudio.errors import InputError
from drusenstudio.exchange.annotations import Annotation, read_annotations
from drusenstudio.exchange.inputs import files_below, folded, is_for_a_neighbour, stem_of
from drusenstudio.fundus.reading import SUFFIXES, read_marks


class MaskSource:
    """A folder of masks, or one JSON file. They match by stem, and by folder where a stem repeats."""

    def __init__(self, source: Path, photos: list[Path]) -> None:
        if not source.exists():
            raise InputError(f"{source}: no such folder of masks")
        self._source = source
        self._labels: set[str] = set()
        self.failures: list[str] = []
        self._masks: defaultdict[str, list[Annotation]] = defaultdict(list)
        self._photos: defaultdict[str, list[Path]] = defaultdict(list)
        for photo in photos:
            self._photos[folded(stem_of(photo))].append(photo)
        own = {photo.resolve() for photo in photos}
        for file in files_below(source) if source.is_dir() else [source]:
            if file.resolve() not in own:
                self._index(file, file.relative_to(source if source.is_dir() else source.parent))

    def _index(self, file: Path, place: Path) -> None:
        found = []
        if file.suffix.lower() in SUFFIXES:
            found = [Annotation(place, partial(read_marks, file))]
        elif file.suffix.lower() == ".json":
            try:
                found = read_annotations(file, place, self._labels)
            except InputError as error:
                self.failures.append(str(error))
        for annotation in found:
            self._masks[folded(stem_of(annotation.photo))].append(annotation)

    def read(self, photo: Path, shape: tuple[int, int]) -> np.ndarray | None:
        """The photograph's uint8 marks, or None if it has no mask."""
        masks, namesakes = self._masks[folded(stem_of(photo))], self._photos[folded(stem_of(photo))]
        masks = [mask for mask in masks if not is_for_a_neighbour(mask.photo.parts, photo)]
        if len(masks) > 1 or (masks and len(namesakes) > 1):
            masks = [mask for mask in masks if _lies_like(mask, photo)]
            if len(masks) != 1 or sum(_lies_like(masks[0], other) for other in namesakes) != 1:
                raise InputError(
                    f"{photo}: several photographs or masks are named {photo.stem}, and no mask in "
                    f"{self._source} is clearly this one's. Give the masks the same subfolders."
                )
        return masks[0].marks(shape) if masks else None


def _lies_like(mask: Annotation, photo: Path) -> bool:
    folders = mask.photo.parent.parts
    return not folders or photo.absolute().parent.parts[-len(folders) :] == folders
