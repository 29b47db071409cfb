"""The choices that say how a study is read: masking, and the settings that every copy shares."""

import json
from typing import Any

from drusenstudio.study.changes import Changes
from drusenstudio.study.events import CHOOSE, MASK, Events
from drusenstudio.study.graders import Graders, Masking
from drusenstudio.study.storage.store import Store

PRIMARY, TOLERANCE, WORKLISTS = SHARED = "primary grader", "area tolerance", "worklists"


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
