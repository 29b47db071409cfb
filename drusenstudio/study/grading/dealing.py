"""Reads the stored deal: which readers each photograph was given, the first reader first.

`worklists.py` writes it. It is kept by the photographs' pixels, so it means the same in every copy.
"""

from collections.abc import Mapping
from typing import Any

from drusenstudio.grading.worklists import ReadingPlan
from drusenstudio.study.photos import Photo
from drusenstudio.study.protocol import WORKLISTS
from drusenstudio.study.storage.store import Store

_KEY_LENGTH = 16


def photo_keys(store: Store, photo: Photo | None = None) -> dict[int, str]:
    """What the deal calls one photograph or each, by its id."""
    query = f"SELECT id, pixels_sha256 FROM photos WHERE {'id = ?' if photo else '? IS NULL'}"
    rows = store.rows(query, photo and photo.id)
    return {photo_id: digest[:_KEY_LENGTH] for photo_id, digest in rows}


def stored_plan(stored: Mapping[str, Any] | None) -> ReadingPlan | None:
    """The plan in the setting, with names spelt as they were. None if there are no worklists."""
    if not stored or "first" not in stored:
        return None
    first, second = tuple(stored["first"]), tuple(stored["second"])
    return ReadingPlan(first, second, stored["twice_percent"], stored["seed"])


def teams(store: Store, photo: Photo | None = None) -> dict[int, tuple[str, ...]]:
    """The readers of one photograph or of each, by its id. It is empty without worklists."""
    stored = store.setting(WORKLISTS)
    if (plan := stored_plan(stored)) is None:
        return {}
    return {
        photo_id: tuple(stored["dealt"].get(key) or plan.draw(key))
        for photo_id, key in photo_keys(store, photo).items()
    }


def first_readers(store: Store, photo: Photo | None = None) -> dict[int, str]:
    """By the photograph's id, the reader who is to decide, where the worklists say so.

    One that had been read twice when they were last changed keeps the reader who decided then.
    """
    if (stored := store.setting(WORKLISTS)) is None:
        return {}
    plan, decided, found = stored_plan(stored), stored.get("decided", {}), {}
    for photo_id, key in photo_keys(store, photo).items():
        if key in decided:
            found[photo_id] = decided[key]
        elif plan and plan.has_first_reader(team := stored["dealt"].get(key) or plan.draw(key)):
            found[photo_id] = team[0]
    return found
