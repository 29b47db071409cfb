"""The choices that say how a study is read: masking, and the settings that every copy shares."""

import json
from typing import Any

from drusenstudio.study.changes import Changes
from drusenstudio.study.events import CHOOSE, MASK, Events
from drusenstudio.study.graders import Graders, Masking
from drusenstudio.study.storage.store import Store, now

PRIMARY, TOLERANCE, WORKLISTS = SHARED = "primary grader", "area tolerance", "worklists"
FIRST_APPROVAL = "first approval"
"""The time and the grader of the study's first approval. It outlasts that photograph's removal."""


def first_to_approve(store: Store) -> str | None:
    """The grader who made the study's first approval, or None if there has been none."""
    first = store.setting(FIRST_APPROVAL)
    return first[1] if first else None


def note_approval(store: Store, grader: str) -> None:
    """Remember a grader who is approving now, if theirs is the study's first approval."""
    if store.setting(FIRST_APPROVAL) is None:
        store.set_setting(FIRST_APPROVAL, [now(), grader])


class Protocol:
    """Stores each choice with an event, so that it is in the history and a merge can carry it."""

    def __init__(self, store: Store, graders: Graders, events: Events, changes: Changes) -> None:
        self._store, self._graders, self._events, self._changes = store, graders, events, changes

    def mask(self, grader: str, masking: Masking) -> None:
        """Set what is hidden from a grader. The history notes only the switches that moved."""
        with self._store.transaction():
            grader = self._graders.named(grader)
            before = vars(self._graders.masking_of(grader))
            moved = {
                switch: "hidden" if on else "shown"
                for switch, on in vars(masking).items()
                if bool(on) != before[switch]
            }
            if moved:
                self._events.record(MASK, grader=grader, **moved)
            self._graders.keep_masking(grader, masking)

    def chosen(self, name: str) -> Any:
        """One of the SHARED settings, or None if it has not been chosen."""
        return self._store.setting(name)

    def choose(self, name: str, value: object, in_words: str) -> None:
        """Change one of the SHARED settings. `in_words` describes the value for the history."""
        with self._store.transaction():
            if json.loads(json.dumps(value)) != self.chosen(name):
                self.keep(name, value, self._events.record(CHOOSE, **{name: in_words}))

    def keep(self, name: str, value: object, event: int) -> None:
        """Store a choice that has been recorded, here or in a copy of the study."""
        self._store.set_setting(name, value)
        if name == PRIMARY:
            self._changes.all_labels_changed(event)
        elif name in (WORKLISTS, FIRST_APPROVAL):  # another reading may now be the one that teaches
            for (photo,) in self._store.rows(
                "SELECT photo FROM approvals WHERE reopened IS NULL "
                "GROUP BY photo HAVING count(*) > 1"
            ):
                self._changes.labels_changed(photo, event)
