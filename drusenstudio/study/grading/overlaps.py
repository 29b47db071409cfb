"""How far two approvals' masks overlap, stored so that each pair is decoded only once."""

from contextlib import suppress
from typing import NamedTuple

from drusenstudio.errors import StudyError
from drusenstudio.learning.scores import Overlap
from drusenstudio.study.grading.regions import Region
from drusenstudio.study.photos import Photo
from drusenstudio.study.storage.store import Store


class Compared(NamedTuple):
    """A lesion, and the ids of two approvals of one photograph, the lower first."""

    lesion: str
    first: int
    second: int


class Overlaps:
    """Approved masks never change, so a stored overlap never goes out of date."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._unstored: dict[Compared, float] = {}

    def dice(self, photo: Photo, lesion: str, first: int, second: int) -> float:
        """The Dice of two approvals' masks where both could grade. It is 1 if both are empty."""
        pair = Compared(lesion, min(first, second), max(first, second))
        with self._store.transaction(write=False):
            query = "SELECT dice FROM overlaps WHERE lesion = ? AND first = ? AND second = ?"
            known = self._unstored.get(pair, self._store.value(query, *pair))
            if known is None:
                known = self._unstored[pair] = self._measure(photo, pair)
        return known

    def keep(self) -> None:
        """Store what has been measured, in one transaction. A read-only study only remembers it."""
        if self._store.read_only or not self._unstored:
            return
        # A full disk must not stop anyone from looking at the study.
        with suppress(StudyError), self._store.transaction():
            while self._unstored:
                pair, dice = self._unstored.popitem()
                self._store.change(  # unless the photograph has been removed meanwhile
                    "REPLACE INTO overlaps SELECT ?1, ?2, ?3, ?4 FROM approvals WHERE id = ?2",
                    *(*pair, dice),
                )

    def _measure(self, photo: Photo, pair: Compared) -> float:
        rows = self._store.rows(
            "SELECT mask, ungradable FROM approvals JOIN approved_masks ON approval = id "
            "WHERE lesion = ? AND id IN (?, ?)",
            *pair,
        )
        masks = [Region.from_bytes(row["mask"]).mask(photo.shape) for row in rows]
        for row in rows:
            unseen = Region.from_bytes(row["ungradable"])
            for mask in masks:
                unseen.fill(mask, False)
        dice = Overlap.of(*masks).dice if masks else None
        return 1.0 if dice is None else dice
