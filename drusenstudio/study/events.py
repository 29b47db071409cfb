"""The record of who did what and when, which is also the study's clock.

An event's id says when it reached this copy of the study. To ask which of two pieces of work on a
photograph is the later, join `events` and order by OLDEST_FIRST, which every copy agrees on.
"""

import json
import secrets
from collections.abc import Mapping
from typing import NamedTuple

from drusenstudio.study.graders import Graders
from drusenstudio.study.storage.ordering import stamp_after
from drusenstudio.study.storage.store import Store, now

OLDEST_FIRST, NEWEST_FIRST = "stamp, uid", "stamp DESC, uid DESC"
MASK, CHOOSE = "set masking", "set up reading"
"""The actions that `protocol.py` records."""


class Event(NamedTuple):
    """One entry in the history. `time` is in UTC. `photo` is a title, or None once it is removed."""

    time: str
    grader: str
    action: str
    photo: str | None
    detail: str


class Events:
    """Writes and reads the history."""

    def __init__(self, store: Store, graders: Graders) -> None:
        self._store, self._graders = store, graders

    def record(self, action: str, photo: int | None = None, /, **detail: object) -> int:
        """Note that the present grader did something now. Returns the event's id."""
        with self._store.transaction():
            time = now()
            seen = self._store.value("SELECT max(stamp) FROM events WHERE photo IS ?", photo)
            return self._store.insert(
                "events",
                uid=secrets.token_hex(12),
                time=time,
                grader=self._graders.present,
                action=action,
                photo=photo,
                detail=json.dumps(detail),
                stamp=stamp_after(seen or 0, time),
            )

    def adopt(self, row: Mapping[str, object]) -> int:
        """Store an event from a copy of the study. Returns its id here."""
        return self._store.insert("events", **{**row, "id": None})

    def restamp(self, event: int, stamp: int) -> None:
        """Give an event the stamp that it has in a copy of the study."""
        self._store.change("UPDATE events SET stamp = ? WHERE id = ?", stamp, event)

    def catch_up(self, clock: int) -> None:
        """Give later events ids above a copy's `clock`, so that our packs outrank those it made."""
        if clock > self.clock():
            self._store.change(
                "DELETE FROM sqlite_sequence WHERE name = 'events' AND seq < ?", clock
            )
            self._store.change(
                "INSERT INTO sqlite_sequence SELECT 'events', ? "
                "WHERE NOT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = 'events')",
                clock,
            )

    def forget_details(self, photo: int) -> None:
        """Empty the details of a photograph's events, since it is being removed."""
        self._store.change("UPDATE events SET detail = '{}' WHERE photo = ?", photo)

    def clock(self) -> int:
        """The id of the newest event."""
        return int(self._store.value("SELECT coalesce(max(id), 0) FROM events"))

    def history(self, photo: int | None) -> list[Event]:
        """One photograph's events or all of them, oldest first, as the present grader may see them."""
        masking = self._graders.masking
        rows = self._store.rows(
            "SELECT events.time, grader, action, detail, photo, name, file "
            "FROM events LEFT JOIN photos ON photos.id = photo "
            f"WHERE {'photo = ?1' if photo else '?1 IS NULL'} AND (NOT ?2 OR grader = ?3) "
            "ORDER BY stamp, events.id",
            photo,
            masking.graders,
            self._graders.present,
        )
        events = []
        for time, grader, action, detail, photo_id, name, file in rows:
            if name and masking.identity:
                name = self._graders.neutral_title(_PhotoFile(name, file))
            shown = name or (photo_id is None and action in (MASK, CHOOSE))
            events.append(Event(time, grader, action, name, _in_words(detail) if shown else ""))
        return events


class _PhotoFile(NamedTuple):
    name: str
    file: str


def _in_words(detail: str) -> str:
    return "; ".join(
        f"{name}: {', '.join(value) if isinstance(value, list) else value}"
        for name, value in json.loads(detail).items()
    )
