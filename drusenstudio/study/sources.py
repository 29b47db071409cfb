"""Gives merged copies of a study the same codes for their labels in a knowledge pack.

Otherwise a site that took a pack from each copy would learn one photograph twice, and a correction
made in one copy would not replace what the other had sent. `changes.py` gives out the codes.
"""

from drusenstudio.study.learning.guests import Guests
from drusenstudio.study.parts import Parts
from drusenstudio.study.photos import Photo


class Sources:
    """Keeps the codes by which packs know labels the same in two copies of a study."""

    def __init__(self, parts: Parts) -> None:
        self._parts, self._store = parts, parts.store

    def join(self, photo: Photo, theirs: Parts, their_photo: Photo, event: int) -> None:
        """Take a copy's codes for a photograph. Of two for one lesion, the higher is withdrawn."""
        query = "SELECT source, lesion FROM label_changes WHERE photo = ?"
        held = {lesion: source for source, lesion in self._store.rows(query, photo.id)}
        for source, their_lesion in theirs.store.rows(query, their_photo.id):
            lesion = self._parts.lesions.spelling(their_lesion)
            if self._take(source, lesion, event) and source <= held.get(lesion, source):
                self._move(held.get(lesion), None, event)
                self._move(source, photo.id, event)
            elif source != held.get(lesion):
                self._move(source, None, event)  # this outranks whatever the copy has sent since
                self._parts.changes.labels_changed(photo.id, event, [lesion])

    def _move(self, source: str | None, photo: int | None, event: int) -> None:
        query = "UPDATE label_changes SET photo = ?, changed = ? WHERE source = ?"
        self._store.change(query, photo, event, source)

    def take_withdrawals(self, theirs: Parts) -> None:
        """Take the codes that a copy has withdrawn, so that our next pack withdraws them too."""
        for source, lesion, changed in theirs.store.rows(
            "SELECT source, lesion, changed FROM label_changes "
            "WHERE NOT EXISTS (SELECT 1 FROM photos WHERE id = photo)"
        ):
            self._take(source, self._parts.lesions.spelling(lesion), changed)

    def _take(self, source: str, lesion: str, changed: int) -> bool:
        """Note a code as this study's own, with no photograph. False if it already is."""
        if self._store.value("SELECT 1 FROM label_changes WHERE source = ?", source):
            return False
        self._store.insert("label_changes", source=source, lesion=lesion, changed=changed)
        Guests(self._store, self._parts.events, self._parts.changes).became_own(source)
        return True
