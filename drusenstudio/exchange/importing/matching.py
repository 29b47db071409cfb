"""Decides which photograph a listed path means, for masks and for tables alike.

Clinics reuse names such as OD.jpg in every patient's folder, so there is one rule and no guess:
every folder that a mask or row names must agree with the photograph's.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePath, PureWindowsPath

from drusenstudio.fundus.reading import SUFFIXES
from drusenstudio.names import folded

Parts = tuple[str, ...]

RULE = "Every folder that a mask or row names must agree with the photograph's."
PHOTO_FOLDERS = frozenset({"images", "image", "img", "imgs", "photos", "jpegimages"})
_KIND_FOLDERS = PHOTO_FOLDERS | {
    *("masks", "mask", "labels", "annotations", "segmentations", "lesions", "lesion_masks"),
    *("segmentationclass", "segmentationclasspng"),
}
"""These say what kind of file they hold, and not whose, so they count on neither side."""


def parts_of(path: str | PurePath) -> Parts:
    """The name, then its folders from the inside out. Either slash parts them."""
    *folders, name = [folded(one) for one in PureWindowsPath(str(path).lstrip("/\\")).parts] or [""]
    return (name, *(one for one in reversed(folders) if one != ".." and one not in _KIND_FOLDERS))


def without_suffix(name: str) -> str:
    """Drop a picture's suffix only, since a name such as 1.2.840.5 has none."""
    stem, suffix = os.path.splitext(name)
    return stem if suffix.lower() in SUFFIXES else name


class PhotoIndex:
    """Finds the photographs that agree with a listed path."""

    def __init__(self, photos: Iterable[Path]) -> None:
        # A camera may write to one path again and again, so a study can hold it twice.
        self.copies = Counter(photos)
        self.parts = {photo: parts_of(os.path.abspath(photo)) for photo in self.copies}
        self._by_ending: defaultdict[Parts, list[Path]] = defaultdict(list)
        for photo, (name, *folders) in self.parts.items():
            for depth in range(len(folders) + 1):
                self._by_ending[(without_suffix(name), *folders[:depth])].append(photo)

    def agreeing(self, listed: Parts) -> list[Path]:
        """The photographs with a path's stem and folders, or only those with its suffix too."""
        found = self._by_ending.get((without_suffix(listed[0]), *listed[1:]), [])
        return [photo for photo in found if self.parts[photo][0] == listed[0]] or found


def _fit(listed: Parts, photo: Parts) -> tuple[int, bool]:
    """How closely a path fits: by its number of folders, then by having no other suffix."""
    return len(listed), listed[0] in (photo[0], without_suffix(photo[0]))


class Matches:
    """Pairs photographs with listed paths, wherever only one pairing is possible.

    `found` maps a photograph to its place in `listed`. An `unclear` one has rivals for it.
    `unmatched` has the places that agree with no photograph, or only with one that has a closer.
    """

    def __init__(self, photos: PhotoIndex, listed: Sequence[Parts]) -> None:
        agreeing = [photos.agreeing(parts) for parts in listed]
        offers: defaultdict[Path, list[int]] = defaultdict(list)
        for place, found in enumerate(agreeing):
            for photo in found:
                offers[photo].append(place)
        chosen: dict[Path, list[int]] = {}
        for photo, places in offers.items():
            fits = {place: _fit(listed[place], photos.parts[photo]) for place in places}
            best = max(fits.values())
            chosen[photo] = [place for place in places if fits[place] == best]
        wanted = {place for places in chosen.values() for place in places}
        self.unmatched = [place for place in range(len(listed)) if place not in wanted]

        def is_rival(other: Path, photo: Path, place: int) -> bool:
            # Where OD.png and a/OD.png mirror OD.jpg and a/OD.jpg, the deeper one has its own.
            deeper = len(photos.parts[other]) > len(photos.parts[photo])
            return other != photo and (place in chosen[other] or not deeper)

        self.found = {
            photo: places[0]
            for photo, places in chosen.items()
            if len(places) == 1
            and photos.copies[photo] == 1
            and not any(is_rival(other, photo, places[0]) for other in agreeing[places[0]])
        }
        self.unclear = chosen.keys() - self.found.keys()


def all_named(what: str, names: Iterable[object]) -> list[str]:
    """One line that counts the names and gives every one, or no line if there are none."""
    distinct = list(dict.fromkeys(map(str, names)))
    return [f"{what} ({len(distinct):,}): {', '.join(distinct)}"] if distinct else []
