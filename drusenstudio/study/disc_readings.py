"""Graders' readings of discs."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from drusenstudio.glaucoma.readings import SIGNS, Reading
from drusenstudio.study.events import Events
from drusenstudio.study.graders import Graders
from drusenstudio.study.storage.store import Store


class DiscReadings:
    """Each change adds a row, so earlier approvals are kept. A grader's newest row stands."""

    def __init__(self, store: Store, graders: Graders, events: Events) -> None:
        self._store, self._graders, self._events = store, graders, events

    def standing(self, photo: int | None = None) -> dict[int, Reading]:
        """The present grader's readings by photograph id: of one photograph, or of all."""
        rows = self._store.rows(
            "SELECT mine.photo, reading FROM disc_readings AS mine JOIN events USING (id) "
            f"WHERE mine.grader = ?1 AND {'mine.photo = ?2' if photo else '?2 IS NULL'} "
            "ORDER BY stamp, uid",  # a reading that was merged in has a later id than its age
            self._graders.present,
            photo,
        )
        newest = {row["photo"]: row["reading"] for row in rows}
        return {key: Reading.from_json(json.loads(stored)) for key, stored in newest.items()}

    def record(self, photo: int, reading: Reading) -> None:
        detail = {name: getattr(reading, name) for name in ("verdict", *SIGNS, "approved")}
        with self._store.transaction():
            event = self._events.record("read disc", photo, **detail)
            stored, grader = json.dumps(asdict(reading)), self._graders.present
            self.adopt({"id": event, "photo": photo, "grader": grader, "reading": stored})

    def adopt(self, row: Mapping[str, Any]) -> None:
        self._store.replace("disc_readings", **row)
