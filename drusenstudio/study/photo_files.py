"""The folder of a study's picture files, which a kill must never leave out of step with its list."""

from contextlib import suppress
from pathlib import Path

from drusenstudio.errors import StudyError
from drusenstudio.study.storage.store import Store

_UNLISTED = ".unlisted"


class PhotoFiles:
    """Finds each photograph's file, and deletes those that the study does not list."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def path(self, file: str) -> Path:
        return self._store.folder / "photos" / Path(file).name

    def mark_unlisted(self, file: str) -> None:
        """Leave a sign beside a copy while it is on disk but perhaps not in the list."""
        try:
            self.path(file).parent.mkdir(exist_ok=True)
            self.path(f".{file}{_UNLISTED}").touch()
        except OSError as error:
            raise StudyError(f"{self.path(file)}: cannot be written: {error.strerror}") from error

    def delete_if_unlisted(self, file: str) -> None:
        """End an addition or a removal: the copy stays only if the study lists it."""
        sign = self.path(f".{file}{_UNLISTED}")
        with suppress(OSError):  # the sign then stays, and the next writer tries again
            if sign.exists():
                if not self._store.value("SELECT 1 FROM photos WHERE file = ?", file):
                    self.path(file).unlink(missing_ok=True)
                sign.unlink()

    def clear_leftovers(self) -> None:
        """Delete the pictures that a killed addition or removal left behind.

        An unlisted copy with no sign stays, since the database may be a backup that is older.
        """
        for leftover in (self._store.folder / "photos").glob(".*"):
            if leftover.suffix == _UNLISTED:
                self.delete_if_unlisted(leftover.stem[1:])
            elif leftover.suffix == ".part":
                with suppress(OSError):
                    leftover.unlink()
