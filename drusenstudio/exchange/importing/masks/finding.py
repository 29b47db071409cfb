"""Finds the masks in a folder, and pairs them with photographs."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from drusenstudio.errors import InputError
from drusenstudio.exchange.importing.masks import annotations
from drusenstudio.exchange.importing.masks.meanings import Meanings
from drusenstudio.exchange.importing.masks.model import Mask, is_lesion
from drusenstudio.exchange.importing.masks.naming import plainer_names, split_label
from drusenstudio.exchange.importing.masks.pictures import HDF5_SUFFIXES
from drusenstudio.exchange.importing.masks.values import LEGENDS
from drusenstudio.exchange.importing.matching import (
    PHOTO_FOLDERS,
    Matches,
    Parts,
    PhotoIndex,
    parts_of,
)
from drusenstudio.exchange.inputs import files_below
from drusenstudio.exchange.outputs import written_by_export
from drusenstudio.fundus.reading import SUFFIXES
from drusenstudio.labels import DRUSEN
from drusenstudio.names import folded

_NOT_MASKS = PHOTO_FOLDERS | {
    *("overlays", "segmentationobject", "segmentationobjectpng", "segmentationclassvisualization"),
    "segmentationobjectvisualization",
}
_JPEGS = (".jpg", ".jpeg", ".jfif")
_ADVICE = {
    ".npy": "Export the mask as PNG or TIFF.",
    ".qpdata": "In QuPath, export the annotations as GeoJSON.",
}


@dataclass(frozen=True, eq=False)
class Entry:
    """A mask picture, or one photograph's `annotations`.

    `label` is a lesion that its path names. That is `doubtful` if the photograph lies in a folder
    of the same name, which may be a diagnosis and say nothing of what was drawn.
    """

    file: Path
    parts: Parts
    label: str = ""
    annotations: Mask | None = None
    doubtful: bool = False

    def __str__(self) -> str:
        if self.annotations and self.annotations.names[0] not in ("", self.file.stem):
            return f"{self.annotations.names[0]} in {self.file}"
        return str(self.file)


class FoundMasks:
    """The masks below a folder or in one file, paired with the photographs.

    `of` gives each photograph's masks, at most one for each label. `unclear` are the photographs
    for which that cannot be decided, and `unmatched` the masks that fit none.
    """

    def __init__(self, source: Path, photos: list[Path], meanings: Meanings) -> None:
        if not os.path.exists(source):
            raise InputError(f"{source}: no such folder of masks")
        self._meanings = meanings
        self.failures: list[str] = []
        self.notes: list[str] = []
        self._root, files = _files_of(source)
        above = (self._root.resolve().parent / name for name in LEGENDS)  # as CVAT lays it out
        self._legends = {
            file.parent.resolve(): file
            for file in (*above, *files)
            if file.name in LEGENDS and file.is_file()
        }
        self._homes = {parts_of(os.path.abspath(photo))[1:2] for photo in photos}
        self._index = PhotoIndex(photos)
        self.photos = self._without_masks(photos, files)
        self._index = PhotoIndex(self.photos)
        self.entries = self._annotated(files)
        self.entries += self._pictures(files)
        if not self.entries:
            nothing = f"{source}: it holds no masks that can be read"
            raise InputError("\n".join([nothing, *self.failures, *self.notes]))
        self.of: defaultdict[Path, list[Entry]] = defaultdict(list)
        self.unclear: set[Path] = set()
        self.unmatched: list[Entry] = []
        for label in dict.fromkeys(entry.label for entry in self.entries):
            entries = [entry for entry in self.entries if entry.label == label]
            matches = Matches(self._index, [entry.parts for entry in entries])
            self.unclear |= matches.unclear
            self.unmatched += [entries[place] for place in matches.unmatched]
            for photo, place in matches.found.items():
                self.of[photo].append(entries[place])

    def legend_of(self, entry: Entry) -> Path | None:
        """The nearest list of labels that lies beside a mask or above it."""
        folders = (entry.file.parent.resolve() / entry.file.name).parents if self._legends else ()
        return next((self._legends[one] for one in folders if one in self._legends), None)

    def _without_masks(self, photos: list[Path], files: list[Path]) -> list[Path]:
        """The photographs, less any that is really a mask, as OD_mask.png is beside OD.jpg."""
        among = {file.resolve() for file in files if file.suffix.lower() not in _JPEGS}

        def is_mask(photo: Path) -> bool:
            readings = list(self._readings(PurePosixPath(photo.stem)))[1:]
            beside = (
                os.path.abspath(photo.parent / path)
                for path, label in readings
                if not label or self._names_a_lesion(label)
            )
            return any(self._index.agreeing(parts_of(path)) for path in beside)

        return [one for one in photos if one.resolve() not in among or not is_mask(one)]

    def _place(self, file: Path) -> PurePosixPath:
        return PurePosixPath(file.relative_to(self._root).as_posix())

    def _annotated(self, files: list[Path]) -> list[Entry]:
        """An entry for each photograph in each annotation file."""
        entries, photos = [], {photo.resolve() for photo in self.photos}
        for file in files:
            suffix = file.suffix.lower()
            if suffix in _ADVICE:
                self.notes.append(f"{file}: this kind of file is not read. {_ADVICE[suffix]}")
            if suffix not in annotations.SUFFIXES or file.resolve() in photos:
                continue
            try:
                masks = annotations.read_annotations(file)
            except InputError as error:
                self.failures.append(str(error))
                continue
            if masks is None and suffix != ".dcm":
                advice = ". Unpack it first." if suffix == ".zip" else ""
                self.notes.append(
                    f"{file}: passed over, as it holds no annotations of a known kind{advice}"
                )
            folder = self._place(file).parent
            for mask in masks or []:
                # An absolute name must not shed the folder that its file lies in.
                paths = [folder / name.lstrip("/") for name in mask.names]
                readings = [(one, "") for path in paths for one in plainer_names(path)]
                entries.append(Entry(file, self._first_that_agrees(readings)[0], "", mask))
        return entries

    def _pictures(self, files: list[Path]) -> list[Entry]:
        """An entry for each picture that is a mask, and not a photograph or an overlay."""
        copies = (entry.annotations.picture for entry in self.entries if entry.annotations)
        no_masks = {os.path.abspath(one) for one in copies if one}
        photos = {photo.resolve() for photo in self.photos}
        whole = self._root.resolve().name
        whole = whole if self._names_a_lesion(whole) and not self._meanings.lesion else ""
        entries = []
        for file in files:
            place = self._place(file)
            if (
                file.suffix.lower() in (SUFFIXES | HDF5_SUFFIXES) - {".dcm", ".dicom"}
                and file.resolve() not in photos
                and os.path.abspath(file) not in no_masks
                and not _NOT_MASKS.intersection(part.casefold() for part in place.parent.parts)
            ):
                place = place.with_suffix("")
                if _is_exported_lesion(file):
                    parts, label = parts_of(place.parent.parent / place.name), file.parent.name
                else:
                    parts, label = self._first_that_agrees(list(self._readings(place)))
                doubtful = folded(label) in parts[1:] and self._meanings.recognised(label) != DRUSEN
                entries.append(Entry(file, parts, label or whole, doubtful=doubtful))
        # A JPEG beside a real mask is the photograph's copy. Alone, it is refused when it is read.
        real = {one.parts for one in (*self.entries, *entries) if not _is_jpeg(one.file)}
        return [one for one in entries if not (_is_jpeg(one.file) and one.parts in real)]

    def _names_a_lesion(self, text: str) -> bool:
        # Two letters, such as GA, could as well be a patient's initials.
        return len(text) > 3 and is_lesion(self._meanings.recognised(text))

    def _is_label(self, text: str) -> bool:
        mapped = not text.isdecimal() and self._meanings.key_for(text)
        return bool(mapped or (len(text) > 3 and self._meanings.recognised(text)))

    def _readings(self, place: PurePosixPath) -> Iterator[tuple[PurePosixPath, str]]:
        """The paths that a picture's photograph may have, each with the label that is left over."""
        for path in plainer_names(place):
            lesions = (part for part in path.parent.parts if self._names_a_lesion(part))
            yield path, next(lesions, "")
        for path in plainer_names(place):
            for rest, label in split_label(path, self._is_label):
                # Where photographs are filed by diagnosis, such a folder says whose a mask is.
                if label not in path.parent.parts or (folded(label),) not in self._homes:
                    yield from ((one, label) for one in plainer_names(rest))

    def _first_that_agrees(self, readings: list[tuple[PurePosixPath, str]]) -> tuple[Parts, str]:
        """The first reading whose path fits some photograph's, or else the first of all."""
        found = [(parts_of(str(path)), label) for path, label in readings]
        return next((one for one in found if self._index.agreeing(one[0])), found[0])


def _is_jpeg(file: Path) -> bool:
    return file.suffix.lower() in _JPEGS


def _is_exported_lesion(file: Path) -> bool:
    """Whether it lies as an export's lesions/<lesion>/NAME.png does."""
    above = file.absolute().parent.parent
    return above.name == "lesions" and (
        written_by_export(above.parent) or (above.parent / "masks" / file.name).exists()
    )


def _files_of(source: Path) -> tuple[Path, list[Path]]:
    """The folder that paths count from, and its files. An export's masks bring its other lesions."""
    if not source.is_dir():
        return source.parent, [source]
    export = source.resolve().parent
    if source.resolve().name == "masks" and written_by_export(export):
        return export, files_below(export / "masks") + files_below(export / "lesions")
    return source, files_below(source)
