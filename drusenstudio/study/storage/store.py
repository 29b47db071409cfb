"""A study's SQLite file: opening it safely, the writer's lock, and transactions."""

import hmac
import json
import os
import secrets
import sqlite3
import threading
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from pathlib import Path
from types import MappingProxyType
from typing import Any

from filelock import FileLock, Timeout

from drusenstudio.errors import StudyError, StudyNotWritableError
from drusenstudio.files import whole_file
from drusenstudio.study.storage.schema import APPLICATION_ID, FORMAT_VERSION, SCHEMA

DATABASE = "study.sqlite"
_FIRST_GRADER = "Grader"
_acting: ContextVar[Mapping["Store", str]] = ContextVar("acting", default=MappingProxyType({}))


def is_study(folder: Path) -> bool:
    return (folder / DATABASE).exists()


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


class Store:
    """One connection, shared by threads. A rollback journal keeps the study one file at rest."""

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
            self._connection = held.enter_context(
                closing(
                    sqlite3.connect(
                        self._file, timeout=20, isolation_level=None, check_same_thread=False
                    )
                )
            )
            self._connection.row_factory = sqlite3.Row
            self._check()
            self._connection.executescript(
                "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA trusted_schema = OFF;"
                "PRAGMA synchronous = FULL; PRAGMA journal_mode = TRUNCATE;"
                f"PRAGMA query_only = {read_only:d}"
            )
            self.usual_grader: str = self.setting("grader") or _FIRST_GRADER
            self._held = held.pop_all()

    def _lock(self) -> FileLock:
        """The system holds this lock, so it goes when the process does."""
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

    def _check(self) -> None:
        if self.value("PRAGMA application_id") != APPLICATION_ID:
            raise StudyError(f"{self._file}: damaged, or not a study. It was left as it is.")
        if (version := self.value("PRAGMA user_version")) > FORMAT_VERSION:
            raise StudyError(
                f"{self._file}: a newer DrusenStudio wrote this study (format {version}; "
                f"this one reads up to {FORMAT_VERSION}). Update DrusenStudio to open it."
            )
        if self.value("PRAGMA quick_check(1)") != "ok":
            raise StudyError(f"{self._file}: the study is damaged. It was left as it is.")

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

    @property
    def grader(self) -> str:
        return _acting.get().get(self, self.usual_grader)

    @contextmanager
    def working_as(self, grader: str) -> Iterator[None]:
        """For this thread, and for the work that it hands to `parallel.ahead`."""
        before = _acting.set({**_acting.get(), self: grader})
        try:
            yield
        finally:
            _acting.reset(before)

    @property
    def blinded(self) -> bool:
        return bool(self.setting(f"blinded {self.grader}"))

    def set_blinded(self, grader: str, blinded: bool) -> None:
        self.set_setting(f"blinded {grader}", blinded)

    def seeing_as(self, grader: str | None) -> AbstractContextManager[None]:
        """Like `working_as`, to look at a grader's work. None is the present grader."""
        if grader not in (None, self.grader) and self.blinded:
            raise StudyError(f"{self.grader} is blinded, so other graders' work is hidden")
        return self.working_as(grader or self.grader)

    def close(self) -> None:
        with self._turn:
            self._held.close()

    def require_writer(self) -> None:
        if self.read_only:
            raise StudyError(f"{self.folder}: the study is open read-only")

    @contextmanager
    def transaction(self, write: bool = True) -> Iterator[None]:
        """All or nothing, and on disk when it ends. An inner transaction joins the outer one."""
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
        return next(iter(self.rows(query, *values)), None)

    def value(self, query: str, *values: object) -> Any:
        row = self.row(query, *values)
        return None if row is None else row[0]

    def change(self, statement: str, *values: object) -> None:
        with self.transaction():
            self._connection.execute(statement, values)

    def insert(self, table: str, **columns: object) -> int:
        return self._write("INSERT", table, columns)

    def replace(self, table: str, **columns: object) -> int:
        return self._write("REPLACE", table, columns)

    def _write(self, verb: str, table: str, columns: Mapping[str, object]) -> int:
        slots = ", ".join("?" * len(columns))
        with self.transaction():
            self.change(
                f"{verb} INTO {table} ({', '.join(columns)}) VALUES ({slots})", *columns.values()
            )
            return int(self.value("SELECT last_insert_rowid()"))

    def blob_starts(self, column: str, places: list[tuple[str, int]], length: int) -> list[bytes]:
        """The first bytes of the blob at each (table, row id), without reading the rest."""
        with self.transaction(write=False):
            starts = []
            for table, row in places:
                with self._connection.blobopen(table, column, row, readonly=True) as blob:
                    starts.append(blob.read(length))
            return starts

    def setting(self, name: str) -> Any:
        return json.loads(self.value("SELECT value FROM settings WHERE name = ?", name) or "null")

    def code(self, kind: str, name: str) -> str:
        """A stand-in for a name, which only this study's secret key can trace back."""
        key = bytes.fromhex(self.setting("key"))
        return f"{kind}_{hmac.new(key, f'{kind} {name}'.encode(), 'sha256').hexdigest()[:12]}"

    def set_setting(self, name: str, value: object) -> None:
        self.replace("settings", name=name, value=json.dumps(value))

    def record(self, action: str, photo: int | None = None, /, **detail: object) -> int:
        """Note who did what and when. Returns the event's id."""
        return self.insert(
            "events",
            uid=secrets.token_hex(12),
            time=now(),
            grader=self.grader,
            action=action,
            photo=photo,
            detail=json.dumps(detail),
        )

    def clock(self) -> int:
        return int(self.value("SELECT coalesce(max(id), 0) FROM events"))

    def labels_changed(self, photo: int, event: int) -> None:
        """Withdraw the photograph's samples, and make its cluster due for a retrain."""
        self.change("UPDATE photos SET changed = ? WHERE id = ?", event, photo)
        self.cluster_changed(self.value("SELECT cluster FROM photos WHERE id = ?", photo), event)

    def cluster_changed(self, cluster: int, event: int) -> None:
        self.change("UPDATE clusters SET changed = max(changed, ?) WHERE id = ?", event, cluster)
