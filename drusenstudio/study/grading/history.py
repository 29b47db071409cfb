"""The record of who did what and when."""

import json
from typing import NamedTuple

from drusenstudio.study.photos import Photo
from drusenstudio.study.storage.store import Store


class Event(NamedTuple):
    """`time` is in UTC. `photo` is a name, and None for a photograph that has been removed."""

    time: str
    grader: str
    action: str
    photo: str | None
    detail: str


def list_events(store: Store, photo: Photo | None) -> list[Event]:
    """Oldest first. A blinded grader sees only their own."""
    rows = store.rows(
        "SELECT events.time, grader, action, name, detail "
        "FROM events LEFT JOIN photos ON photos.id = photo "
        f"WHERE {'photo = ?1' if photo else '?1 IS NULL'} AND (NOT ?2 OR grader = ?3) "
        "ORDER BY events.time",
        photo and photo.id,
        store.blinded,
        store.grader,
    )
    return [
        Event(time, grader, action, name, _in_words(detail) if name else "")
        for time, grader, action, name, detail in rows
    ]


def _in_words(detail: str) -> str:
    return "; ".join(
        f"{name}: {', '.join(value) if isinstance(value, list) else value}"
        for name, value in json.loads(detail).items()
    )
