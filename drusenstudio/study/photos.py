"""The study's photographs: their rows, their details and what is computed from them."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from drusenstudio.errors import DamagedCopyError, InputError, StudyError
from drusenstudio.files import write_whole
from drusenstudio.fundus.field import Field
from drusenstudio.fundus.reading import SUFFIXES, read_photo
from drusenstudio.fundus.survey import Survey
from drusenstudio.grading.details import Details, Point
from drusenstudio.grading.geometry import Geometry, revised
from drusenstudio.learning.retina import Retina
from drusenstudio.names import subject_key
from drusenstudio.study.alignments import Alignments
from drusenstudio.study.arrivals import Arrival, read_content
from drusenstudio.study.cameras import Cameras
from drusenstudio.study.changes import Changes
from drusenstudio.study.codes import Codes
from drusenstudio.study.events import Events
from drusenstudio.study.eyes import Eyes, Placement, without_waiting
from drusenstudio.study.graders import Graders
from drusenstudio.study.photo_files import PhotoFiles
from drusenstudio.study.storage.store import Store


@dataclass(frozen=True)
class Photo:
    """A photograph in a study. `source` is the path it was added from, and `file` its copy."""

    id: int
    name: str
    source: str
    shape: tuple[int, int]
    file: str

    @classmethod
    def from_row(cls, row: sqlite3.Row) -> "Photo":
        return cls(row["id"], row["name"], row["source"], (row["rows"], row["cols"]), row["file"])


def _as_text(path: Path | str) -> str:
    return os.fsencode(path).decode(errors="replace")


class Photos:
    """Stores the photographs and their details, and says what geometry each has."""

    def __init__(
        self, store: Store, events: Events, changes: Changes, codes: Codes, graders: Graders
    ) -> None:
        self._graders, self.files = graders, PhotoFiles(store)
        self._store, self._events, self._changes, self._codes = store, events, changes, codes
        # Enough for the photograph on screen, the next one, and the fellow eye.
        self.pixels = lru_cache(2)(self._read)
        self._retina = lru_cache(3)(self._new_retina)
        self.cameras, self._alignments = Cameras(store), Alignments(store, self._read_file)
        self._eyes = Eyes(store, self._alignments, self.cameras)

    def all(self) -> list[Photo]:
        return [Photo.from_row(row) for row in self._store.rows("SELECT * FROM photos ORDER BY id")]

    def by_id(self, photo_id: int) -> Photo:
        row = self._store.row("SELECT * FROM photos WHERE id = ?", photo_id)
        if row is None:
            raise StudyError(f"{self._store.folder}: there is no photograph {photo_id}")
        return Photo.from_row(row)

    def require(self, photo: Photo) -> None:
        """Raise StudyError unless the photograph is in this study."""
        query = "SELECT 1 FROM photos WHERE id = ? AND file = ?"
        if not self._store.value(query, photo.id, photo.file):
            raise StudyError(f"{self._graders.title(photo)}: not in the study {self._store.folder}")

    def with_pixels(self, digest: str) -> Photo | None:
        row = self._store.row("SELECT * FROM photos WHERE pixels_sha256 = ?", digest)
        return Photo.from_row(row) if row else None

    def digests(self) -> dict[str, int]:
        """Each photograph's id, by the digest of its pixels."""
        return {row[0]: row[1] for row in self._store.rows("SELECT pixels_sha256, id FROM photos")}

    def keep_copy(self, arrival: Arrival) -> str:
        """Copy the file into the study, named by its content. This also mends a damaged copy."""
        self._store.require_writer()
        suffix = arrival.path.suffix.lower()
        file = hashlib.sha256(arrival.content).hexdigest() + (suffix if suffix in SUFFIXES else "")
        if known := self.with_pixels(arrival.pixels_sha256):
            if Path(known.file).stem != Path(file).stem:
                return known.file
            file = known.file
        if (
            not self.files.path(file).exists()
            or read_content(self.files.path(file)) != arrival.content
        ):
            if not known:
                self.files.mark_unlisted(file)
            write_whole(self.files.path(file), arrival.content)
            if known:
                self._note("mend", known)
        return file

    def _note(self, action: str, photo: Photo, **detail: object) -> None:
        """Record something that changes what the photograph teaches."""
        with self._store.transaction():
            self._changes.labels_changed(photo.id, self._events.record(action, photo.id, **detail))

    def insert(self, arrival: Arrival, file: str) -> Photo:
        """List a photograph whose copy has been kept as `file`."""
        rows, cols = arrival.field.shape
        photo_id = self._store.insert(
            "photos",
            file=file,
            pixels_sha256=arrival.pixels_sha256,
            name=_as_text(arrival.path.name),
            source=_as_text(os.path.abspath(arrival.path)),
            rows=rows,
            cols=cols,
        )
        self._store.insert(
            "appearances",
            photo=photo_id,
            details=json.dumps(vars(arrival.details)),
            survey=json.dumps(vars(arrival.survey)),
            signature=arrival.signature.astype("<f8").tobytes(),
            field=arrival.field.outline.astype("<f8").tobytes(),
            thumbnail=arrival.thumbnail,
        )
        self._events.record("add", photo_id)
        photo = self.by_id(photo_id)
        with self._following_landmarks(photo, arrival.details.subject):
            self._index(photo, arrival.details)
        return photo

    def keep_details(self, photo: Photo, details: Details) -> None:
        """Store details that have been checked and recorded, here or in a copy of the study."""
        with self._following_landmarks(photo, self.details(photo).subject, details.subject):
            self._store.change(
                "UPDATE appearances SET details = ? WHERE photo = ?",
                json.dumps(vars(details)),
                photo.id,
            )
            self._index(photo, details)

    def _index(self, photo: Photo, details: Details) -> None:
        """Copy what the list shows and filters on to the photograph's own row."""
        self._store.change(
            "UPDATE photos SET subject = ?, subject_key = ?, date = ?, visit = ? WHERE id = ?",
            details.subject,
            subject_key(details.subject),
            details.date,
            details.visit,
            photo.id,
        )

    def _index_sides(self, placements: dict[int, Placement]) -> None:
        """List each photograph under its side, which it may have from another of its eye."""
        for photo_id, placement in placements.items():
            side = placement.geometry.eye
            if self._store.value("SELECT eye != ? FROM photos WHERE id = ?", side, photo_id):
                self._store.change("UPDATE photos SET eye = ? WHERE id = ?", side, photo_id)

    @contextmanager
    def _following_landmarks(self, photo: Photo, *subjects: str) -> Iterator[None]:
        """Surrounds a change to a photograph that may move the landmarks of these subjects' others.

        Features follow the landmarks, so samples fall due wherever those moved, or still may once
        an alignment has been tried. Nothing is aligned here, since a grader may be waiting.
        """

        def placements() -> dict[int, Placement]:
            found = self._eyes.alone(photo.id)
            with without_waiting():
                for key in set(map(subject_key, subjects)):
                    found |= self._eyes.of_subject(key)
            return found

        before = placements()
        yield
        after = placements()
        self._index_sides(after)
        for photo_id in before.keys() & after.keys():
            old, new = before[photo_id], after[photo_id]
            moved = (old.geometry.fovea, old.geometry.disc) != (
                new.geometry.fovea,
                new.geometry.disc,
            )
            if moved or new.provisional:
                self._changes.labels_changed(photo_id, self._events.clock())

    def set_camera_scale(self, photo: Photo, um_per_px: float | None) -> None:
        """Give every photograph of this one's size a scale, or with None take it away."""
        checked = revised(
            self._graders.title(photo), Details(), {"um_per_px": um_per_px}, self.field(photo)
        )
        with self._store.transaction():
            size = "{1}x{0}".format(*photo.shape)
            self._events.record("camera scale", photo.id, size=size, um_per_px=checked.um_per_px)
            self.cameras.set_scale(photo.shape, checked.um_per_px)

    def remove(self, photo: Photo) -> None:
        """Delete a photograph with all its rows. Only a code stays, so that no merge restores it."""
        with self._store.transaction():
            self.require(photo)
            digest = self._store.value("SELECT pixels_sha256 FROM photos WHERE id = ?", photo.id)
            self._events.forget_details(photo.id)
            self._note("remove", photo, code=self._codes.of("removed", digest))
            with self._following_landmarks(photo, self.details(photo).subject):
                self._store.change("DELETE FROM photos WHERE id = ?", photo.id)
            self.files.mark_unlisted(photo.file)
        self.files.delete_if_unlisted(photo.file)

    def removed(self, digests: Iterable[str]) -> set[str]:
        """Which of these pictures were removed from the study, and have not been added since."""
        rows = self._store.rows("SELECT detail FROM events WHERE action = 'remove'")
        codes = {json.loads(row[0]).get("code") for row in rows}
        absent = set(digests) - self.digests().keys()
        return {digest for digest in absent if self._codes.of("removed", digest) in codes}

    def column(self, photo: Photo, name: str) -> Any:
        """A value from the photograph's appearance."""
        with self._store.transaction(write=False):
            self.require(photo)
            return self._store.value(f"SELECT {name} FROM appearances WHERE photo = ?", photo.id)

    def thumbnail(self, photo: Photo) -> bytes:
        return self.column(photo, "thumbnail")

    def details(self, photo: Photo) -> Details:
        return Details.from_json(json.loads(self.column(photo, "details")))

    def survey(self, photo: Photo) -> Survey:
        return Survey.from_json(json.loads(self.column(photo, "survey")))

    def field(self, photo: Photo) -> Field:
        return Field(photo.shape, np.frombuffer(self.column(photo, "field"), "<f8").reshape(-1, 2))

    def geometry(self, photo: Photo) -> Geometry:
        """Where the disc and fovea are, with the side and scale: as entered, or else as found.

        The aligned photographs of an eye share them. The grid, the learner and the glaucoma side
        all take their landmarks from here.
        """
        return self.placement(photo).geometry

    def placement(self, photo: Photo) -> Placement:
        """How a photograph lies among its eye's others. The first call may have to align them."""
        key = self._store.value("SELECT subject_key FROM photos WHERE id = ?", photo.id)
        placements = self._eyes.of_subject(key)
        with self._store.transaction(write=False):
            self.require(photo)
            if photo.id not in placements:
                return self._eyes.alone(photo.id)[photo.id]
            query = "SELECT id FROM photos WHERE subject_key = ? AND eye = ''"
            sideless = {one for (one,) in self._store.rows(query, key)}
        if not self._store.read_only:
            self._index_sides({one: placements[one] for one in sideless & placements.keys()})
        return placements[photo.id]

    def retina(self, photo: Photo) -> Retina:
        """The photograph as the learner takes it, which keeps the features computed for it."""
        geometry = self.geometry(photo)
        return self._retina(photo, geometry.disc, geometry.fovea)

    def arrival(self, photo: Photo) -> Arrival:
        """A photograph as it arrived, to be added to another study under its own name."""
        content = self._checked_content(photo)
        digest = self._store.value("SELECT pixels_sha256 FROM photos WHERE id = ?", photo.id)
        return Arrival(
            Path(photo.source).with_name(photo.name),
            content,
            digest,
            self.field(photo),
            np.frombuffer(self.column(photo, "signature"), "<f8"),
            self.survey(photo),
            self.details(photo),
            self.thumbnail(photo),
        )

    def forget(self) -> None:
        """Free the pixels and features that are kept in memory."""
        self.pixels.cache_clear()
        self._retina.cache_clear()
        self._alignments.forget()

    def _checked_content(self, photo: Photo) -> bytes:
        path = self.files.path(photo.file)
        content = read_content(path) if path.is_file() else b""
        if hashlib.sha256(content).hexdigest() != path.stem:
            raise DamagedCopyError(
                f"{path}: the study's copy of {self._graders.title(photo)} is missing or damaged. "
                "Add the original file again to mend it."
            )
        return content

    def _read(self, photo: Photo) -> np.ndarray:
        self._checked_content(photo)
        pixels = read_photo(self.files.path(photo.file))
        pixels.flags.writeable = False
        return pixels

    def _read_file(self, file: str) -> tuple[np.ndarray, Field]:
        """A photograph's pixels and field, without pushing the one on screen out of the cache."""
        with self._store.transaction(write=False):
            if (row := self._store.row("SELECT * FROM photos WHERE file = ?", file)) is None:
                raise InputError(f"{file}: it has been removed from the study")
            photo = Photo.from_row(row)
            field = self.field(photo)
        return self._read(photo), field

    def _new_retina(self, photo: Photo, disc: Point | None, fovea: Point | None) -> Retina:
        return Retina(self.pixels(photo), self.field(photo), disc, fovea)
