"""How pairs of photographs lie on each other. It depends on their pixels alone, so it is kept."""

import json
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from drusenstudio.errors import InputError, StudyError
from drusenstudio.fundus.field import Field
from drusenstudio.fundus.registration import Vessels, align, working_move
from drusenstudio.grading.one_eye import Move
from drusenstudio.study.storage.store import Store


class Alignments:
    """Photographs are named by their `file`. `read` gives one's pixels and field."""

    def __init__(self, store: Store, read: Callable[[str], tuple[np.ndarray, Field]]) -> None:
        self._store, self._read = store, read
        self._unsaved: dict[tuple[str, str], str] = {}  # found while the study cannot be written
        self._vessels = lru_cache(6)(self._find_vessels)

    def is_known(self, source: str, target: str) -> bool:
        """Whether `between` can answer at once."""
        return self._kept(min(source, target), max(source, target)) is not None

    def between(self, source: str, target: str) -> Move | None:
        """The move from one photograph to the other, or None if their vessels do not match.

        A pair is always aligned in the same direction, so that every copy of a study agrees.
        """
        first, second = sorted((source, target))
        try:
            kept = self._kept(first, second) or self._align(first, second)
        except InputError:  # a damaged copy is reported when it is opened, and may yet be mended
            return None
        if (rows := json.loads(kept)) is None:
            return None
        return np.array(rows) if source == first else np.linalg.inv(rows)

    def forget(self) -> None:
        """Free the memory that speeds up the next alignment."""
        self._vessels.cache_clear()

    def _kept(self, first: str, second: str) -> str | None:
        query = "SELECT move FROM alignments WHERE first = ? AND second = ?"
        return self._unsaved.get((first, second)) or self._store.value(query, first, second)

    def _find_vessels(self, file: str) -> tuple[Vessels, Field]:
        pixels, field = self._read(file)
        return Vessels(field.to_working(pixels), field.working_mask()), field

    def _align(self, first: str, second: str) -> str:
        (moving, source), (fixed, target) = self._vessels(first), self._vessels(second)
        move = align(moving, fixed)
        if move is not None:
            square = np.vstack([move, (0, 0, 1)])
            move = np.linalg.inv(working_move(target)) @ square @ working_move(source)
        kept = json.dumps(None if move is None else move.tolist())
        try:
            self._store.change(
                "REPLACE INTO alignments SELECT ?1, ?2, ?3 "
                "WHERE (SELECT count(*) FROM photos WHERE file IN (?1, ?2)) = 2",
                *(first, second, kept),
            )
        except StudyError:
            self._unsaved[first, second] = kept
        return kept
