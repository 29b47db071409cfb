"""A study's SQLite file: opening it safely, the writer's lock, and transactions."""

import json
import os
import secrets
import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from drusenstudio.errors import StudyError, StudyNotWritableError
from drusenstudio.files import whole_file
from drusenstudio.study.storage.schema import APPLICATION_ID, FORMAT_VERSION, SCHEMA
from drusenstudio.study.storage.upgrading import copy_upgraded, upgrade

DATABASE = "study.sqlite"


def is_study(folder: Path) -> bool:
    return (folder / DATABASE).exists()


def now() -> str:
    """The present time in UTC, as ISO 8601 text."""
    return datetime.now(UTC).isoformat(timespec="microseconds")


class Store:
    """A study's database, through one connection that threads share.

    It uses a rollback journal, so that a closed study is one file.
    """

    def __init__(self, folder: Path, read_only: bool, create: bool = False) -> None:
        self.folder, self.read_only = folder.absolute(), read_only
        self._file = self.folder / DATABASE
        self._turn = threading.RLock()
        if not create and not is_study(self.folder):
            raise StudyError(f"{folder}: not a study (it has no {DATABASE})")
        with ExitStack() as held, self._explained():
            if not read_only:
                held.callback(self._lock().release)
            if create:
                self._create()
            # Readers too open it for writing if they may: only then can they roll back a crash.
            self._connect(self._file)
            held.callback(lambda: self._connection.close())
            if self._checked_version() < FORMAT_VERSION:
                self._upgrade()
            self._connection.executescript(
                "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA trusted_schema = OFF;"
                "PRAGMA synchronous = FULL; PRAGMA journal_mode = TRUNCATE;"
                f"PRAGMA query_only = {read_only:d}"
            )
            self._held = held.pop_all()

    def _connect(self, database: Path | str) -> None:
        self._connection = sqlite3.connect(
            database, timeout=20, isolation_level=None, check_same_thread=False
        )
        self._connection.row_factory = sqlite3.Row

    def _upgrade(self) -> None:
        """Upgrade the file, or for a reader only a copy of it in memory."""
        self._connection.close()
        if self.read_only:
            self._connect(":memory:")
            copy_upgraded(self._file, self._connection)
        else:
            upgrade(self._file)
            self._connect(self._file)

    def _lock(self) -> FileLock:
        """Take the writer's lock. The system holds it, so it goes when the process does."""
        lock = FileLock(self.folder / "writer.lock", thread_local=False)
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            if not all(os.access(p, os.W_OK) for p in (self.folder, self._file) if p.exists()):
                raise StudyNotWritableError(f"{self.folder}: the study is read-only")
            lock.acquire(blocking=False)
        except Timeout:
            raise StudyNotWritableError(
                f"{self.folder}: the study is already open for writing in another window or program"
            ) from None
        except OSError as error:
            raise StudyNotWritableError(f"{self.folder}: {error.strerror}") from error
        return lock

    def _create(self) -> None:
        if self._file.exists():
            raise StudyError(f"{self.folder}: there is already a study here")
        with whole_file(self._file) as draft, closing(sqlite3.connect(draft)) as connection:
            connection.executescript(f"PRAGMA journal_mode = OFF; BEGIN; {SCHEMA} COMMIT;")
            with connection:
                connection.execute(
                    "INSERT INTO settings VALUES ('key', ?)", [json.dumps(secrets.token_hex())]
                )

    def _checked_version(self) -> int:
        if self.value("PRAGMA application_id") != APPLICATION_ID:
            raise StudyError(f"{self._file}: damaged, or not a study. It was left as it is.")
        if (version := self.value("PRAGMA user_version")) > FORMAT_VERSION:
            raise StudyError(
                f"{self._file}: a newer DrusenStudio wrote this study (format {version}; "
                f"this one reads up to {FORMAT_VERSION}). Update DrusenStudio to open it."
            )
        if self.value("PRAGMA quick_check(1)") != "ok":
            raise StudyError(f"{self._file}: the study is damaged. It was left as it is.")
        return int(version)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise StudyError(
                f"{self._file}: {error}. Check that the disk has room and can be written. "
                "Earlier work is safe."
            ) from error
        except sqlite3.ProgrammingError as error:
            raise StudyError(f"{self._file}: {error}") from error
        except sqlite3.DatabaseError as error:
            raise StudyError(f"{self._file}: damaged ({error}). It was left as it is.") from error

    def close(self) -> None:
        with self._turn:
            self._held.close()

    def require_writer(self) -> None:
        """Raise StudyError if the study is open read-only."""
        if self.read_only:
            raise StudyError(f"{self.folder}: the study is open read-only")

    @contextmanager
    def transaction(self, write: bool = True) -> Iterator[None]:
        """Store all the changes made within it, or none. An inner one joins the outer one."""
        if write:
            self.require_writer()
        with self._turn, self._explained():
            if self._connection.in_transaction:
                yield
                return
            self._connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            with self._connection:
                yield

    def rows(self, query: str, *values: object) -> list[sqlite3.Row]:
        with self._turn, self._explained():
            return self._connection.execute(query, values).fetchall()

    def row(self, query: str, *values: object) -> sqlite3.Row | None:
        """The first row of a query's result, or None if it has none."""
        return next(iter(self.rows(query, *values)), None)

    def value(self, query: str, *values: object) -> Any:
        """The first column of the first row, or None if there is no row."""
        row = self.row(query, *values)
        return None if row is None else row[0]

    def change(self, statement: str, *values: object) -> None:
        """Run one statement that writes."""
        with self.transaction():
            self._connection.execute(statement, values)

    def insert(self, table: str, **columns: object) -> int:
        """Add a row, and return its id."""
        return self._write("INSERT", table, columns)

    def replace(self, table: str, **columns: object) -> int:
        """Add a row in place of any with the same key, and return its id."""
        return self._write("REPLACE", table, columns)

    def _write(self, verb: str, table: str, columns: Mapping[str, object]) -> int:
        slots = ", ".join("?" * len(columns))
        with self.transaction():
            self.change(
                f"{verb} INTO {table} ({', '.join(columns)}) VALUES ({slots})", *columns.values()
            )
            return int(self.value("SELECT last_insert_rowid()"))

    def blob_starts(
        self, column: str, places: Sequence[tuple[str, int]], length: int
    ) -> list[bytes]:
        """The first bytes of the blob at each (table, row id), without reading the rest."""
        with self.transaction(write=False):
            starts = []
            for table, row in places:
                with self._connection.blobopen(table, column, row, readonly=True) as blob:
                    starts.append(blob.read(length))
            return starts

    def setting(self, name: str) -> Any:
        """A stored setting, or None if it has never been set."""
        return json.loads(self.value("SELECT value FROM settings WHERE name = ?", name) or "null")

    def set_setting(self, name: str, value: object) -> None:
        self.replace("settings", name=name, value=json.dumps(value))
