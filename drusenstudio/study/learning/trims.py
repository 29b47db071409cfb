"""The trim of each lesion's predictions: the study's, and a grader's own for one photograph."""

import json

from drusenstudio.learning.trimming import Trim
from drusenstudio.study.events import Events
from drusenstudio.study.graders import Graders
from drusenstudio.study.lesions import Lesions
from drusenstudio.study.photos import Photo, Photos
from drusenstudio.study.storage.store import Store


class Trims:
    """Keeps the trims, as `study.learning.trims`. An approved mask keeps the trim that it was made with."""

    def __init__(
        self, store: Store, graders: Graders, events: Events, lesions: Lesions, photos: Photos
    ) -> None:
        self._store, self._graders, self._events = store, graders, events
        self._lesions, self._photos = lesions, photos

    def of_study(self, lesion: str) -> Trim:
        """The trim for every photograph that has none of its own."""
        return Trim(**(self._store.setting("trims") or {}).get(self._lesions.named(lesion), {}))

    def of_photo(self, photo: Photo, lesion: str) -> Trim | None:
        """The present grader's own trim for a photograph, which takes the place of the study's."""
        stored = self._store.value(
            "SELECT trim FROM trims WHERE photo = ? AND grader = ? AND lesion = ?",
            *(photo.id, self._graders.present, self._lesions.named(lesion)),
        )
        return Trim(**json.loads(stored)) if stored else None

    def set_for_study(self, lesion: str, trim: Trim) -> None:
        lesion, store = self._lesions.named(lesion), self._store
        with store.transaction():
            self._events.record("trim", lesion=lesion, **vars(trim))
            store.set_setting("trims", (store.setting("trims") or {}) | {lesion: vars(trim)})

    def set_for_photo(self, photo: Photo, lesion: str, trim: Trim | None) -> None:
        """Set the present grader's trim for one photograph. None goes back to the study's."""
        lesion, store = self._lesions.named(lesion), self._store
        key = photo.id, self._graders.present, lesion
        with store.transaction():
            self._photos.require(photo)
            self._events.record("trim", photo.id, lesion=lesion, **(vars(trim) if trim else {}))
            store.change("DELETE FROM trims WHERE photo = ? AND grader = ? AND lesion = ?", *key)
            if trim:
                store.change("INSERT INTO trims VALUES (?, ?, ?, ?)", *key, json.dumps(vars(trim)))
