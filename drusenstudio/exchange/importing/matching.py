"""Decides which photograph a listed path means, for masks and for tables alike.

Clinics reuse names such as OD.jpg in every patient's folder, so a wrong guess would give one
patient another's data. A path goes to the one photograph that ends most like it, or to none.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path, PureWindowsPath

from drusenstudio.exchange.inputs import stem_of
from drusenstudio.fundus.reading import SUFFIXES
from drusenstudio.names import folded

Parts = tuple[str, ...]
_Likeness = tuple[int, bool]  # folders shared, and whether the suffix is the same too


def parts_of(path: str | Path) -> Parts:
    """The name, then its folders from the inside out. Either slash parts them."""
    parts = PureWindowsPath(str(path).lstrip("/\\")).parts
    return tuple(folded(part) for part in reversed(parts) if part != "..")


def _stem(name: str) -> str:
    stem, suffix = os.path.splitext(name)
    return stem if suffix in SUFFIXES or suffix == ".json" else name


class Matches:
    """`found` maps a photograph to its place in `listed`. `unclear` ones have rivals for it."""

    def __init__(self, photos: Sequence[Path], listed: Sequence[Parts]) -> None:
        self._listed, self._folders_in = listed, cache(_folders_in)
        self._by_ending: defaultdict[Parts, list[int]] = defaultdict(list)
        for place, parts in enumerate(listed):
            for depth in range(len(parts)):
                self._by_ending[(_stem(parts[0]), *parts[1 : depth + 1])].append(place)
        claims: defaultdict[int, dict[Path, _Likeness]] = defaultdict(dict)
        self.unclear: set[Path] = set()
        # A camera may write to one path again and again.
        for photo, count in Counter(photos).items():
            likeness, places = self._closest(photo)
            if len(places) * count > 1:
                self.unclear.add(photo)
            elif places:
                claims[places[0]][photo] = likeness
        self.found: dict[Path, int] = {}
        for place, rivals in claims.items():
            best = max(rivals.values())
            closest = [photo for photo, likeness in rivals.items() if likeness == best]
            if len(closest) == 1:
                self.found[closest[0]] = place
            else:
                self.unclear.update(closest)

    def _closest(self, photo: Path) -> tuple[_Likeness, list[int]]:
        photo = Path(os.path.abspath(photo))
        name, *folders = parts_of(photo)
        for depth in range(len(folders), -1, -1):
            places = {
                place
                for stem in (folded(stem_of(photo)), name)
                for place in self._by_ending.get((stem, *folders[:depth]), ())
                if not self._is_a_neighbours(self._listed[place], photo, folders)
            }
            if exact := [place for place in places if self._listed[place][0] == name]:
                return (depth, True), exact
            if places:
                return (depth, False), list(places)
        return (0, False), []

    def _is_a_neighbours(self, listed: Parts, photo: Path, folders: list[str]) -> bool:
        """Whether a listed folder is numbered like the photograph's, or lies (or may lie) beside it."""
        for theirs, own, above in zip(listed[1:], folders, photo.parents[1:], strict=False):
            if theirs != own:
                beside = self._folders_in(above)
                if _unnumbered(theirs) == _unnumbered(own) or beside is None or theirs in beside:
                    return True
        return False


def _unnumbered(name: str) -> str:
    return re.sub(r"\d+", "0", name)


def _folders_in(folder: Path) -> set[str] | None:
    try:
        return {folded(one.name) for one in os.scandir(folder) if one.is_dir()}
    except OSError:
        return None
