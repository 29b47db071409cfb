"""Which lesions a study grades."""

from collections.abc import Iterator

from drusenstudio.errors import InputError
from drusenstudio.labels import BRUSHES, BUILT_IN_LESIONS, DRUSEN
from drusenstudio.names import folded
from drusenstudio.study.events import Events
from drusenstudio.study.storage.store import Store

_LONGEST_NAME = 48


class Lesions:
    """Reached as `study.lesions`. Iterating over it gives those turned on, with drusen first."""

    def __init__(self, store: Store, events: Events) -> None:
        self._store, self._events = store, events

    def __iter__(self) -> Iterator[str]:
        rows = self._store.rows("SELECT name FROM lesions WHERE shown ORDER BY id")
        return (name for (name,) in rows)

    def ever_used(self) -> list[str]:
        """Every lesion that has ever been turned on, in the order in which they first were."""
        return [name for (name,) in self._store.rows("SELECT name FROM lesions ORDER BY id")]

    def spelling(self, name: str) -> str:
        """A lesion's name as this study spells it, or would if it were added."""
        known = (*self.ever_used(), *BUILT_IN_LESIONS)
        return next((one for one in known if folded(one) == folded(name)), " ".join(name.split()))

    def named(self, name: str) -> str:
        """Like `spelling`, but raises InputError for a lesion that the study has never used."""
        if (name := self.spelling(name)) not in (used := self.ever_used()):
            raise InputError(
                f"{self._store.folder}: the study has no lesion named {name!r}. "
                f"Add it first, or use one of {', '.join(used)}."
            )
        return name

    def add(self, name: str) -> str:
        """Turn on a built-in lesion or one of the user's own, and return its name as it is kept."""
        name = self.spelling(name)
        if name in self:
            return name
        if not 0 < len(name) <= _LONGEST_NAME or not name.isprintable():
            raise InputError(f"a lesion's name must have 1 to {_LONGEST_NAME} printable characters")
        if folded(name) in BRUSHES:
            raise InputError(f"a lesion cannot be named {name!r}, which is the name of a brush")
        with self._store.transaction():
            self._events.record("add lesion", lesion=name)
            self._store.change(
                "INSERT INTO lesions (name, shown) VALUES (?, 1) "
                "ON CONFLICT (name) DO UPDATE SET shown = 1",
                name,
            )
        return name

    def turn_off(self, name: str) -> None:
        """Stop grading a lesion. Its marks, approved masks and ensembles are kept."""
        if (name := self.named(name)) == DRUSEN:
            raise InputError("drusen cannot be turned off")
        with self._store.transaction():
            self._events.record("turn lesion off", lesion=name)
            self._store.change("UPDATE lesions SET shown = 0 WHERE name = ?", name)
