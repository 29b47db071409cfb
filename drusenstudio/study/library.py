"""A study's photographs as other packages see them: adding, listing and reading."""

from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path

import numpy as np

from drusenstudio.fundus.field import Field
from drusenstudio.grading.details import Details
from drusenstudio.study.arrivals import Arrival
from drusenstudio.study.eyes import Placement, without_waiting
from drusenstudio.study.graders import Graders
from drusenstudio.study.grading.listing import Listing, list_photos
from drusenstudio.study.learning.clusters import Clusters
from drusenstudio.study.photos import Photo, Photos
from drusenstudio.study.storage.store import Store


class Library:
    """The photographs of a study, reached as `study.library`."""

    def __init__(self, store: Store, graders: Graders, photos: Photos, clusters: Clusters) -> None:
        self._store, self._graders, self._photos, self._clusters = store, graders, photos, clusters
        if not store.read_only:
            photos.files.clear_leftovers()

    def add(self, arrival: Arrival) -> Photo:
        """Copy a photograph in and give it a cluster. A duplicate returns the existing one."""
        copy = self._photos.keep_copy(arrival)
        try:
            with self._store.transaction():
                if known := self.find(arrival.pixels_sha256):
                    return known
                photo = self._photos.insert(arrival, copy)
                self._clusters.admit(photo.id, arrival.signature)
        finally:
            self._photos.files.delete_if_unlisted(copy)
        self._clusters.regroup_if_doubled()
        return photo

    def listing(self, photo: Photo | None = None, subject: str | None = None) -> list[Listing]:
        """The list's rows: for every photograph, for one, or for those of one subject."""
        if photo:
            self._photos.require(photo)
        return list_photos(self._store, self._graders, photo, subject)

    def find(self, pixels_sha256: str) -> Photo | None:
        """The photograph whose pixels have this digest, if the study has it."""
        return self._photos.with_pixels(pixels_sha256)

    def pixel_digests(self) -> frozenset[str]:
        return frozenset(self._photos.digests())

    def pixels(self, photo: Photo) -> np.ndarray:
        """The upright photograph, as read-only RGB uint8 of (rows, cols, 3)."""
        self._photos.require(photo)
        return self._photos.pixels(photo)

    def original(self, photo: Photo) -> Path:
        """The study's copy of the file that the photograph was added from, with all its tags."""
        self._photos.require(photo)
        return self._photos.files.path(photo.file)

    def thumbnail(self, photo: Photo) -> bytes:
        """A small JPEG."""
        return self._photos.thumbnail(photo)

    def field(self, photo: Photo) -> Field:
        return self._photos.field(photo)

    def details(self, photo: Photo) -> Details:
        """What people or the file's tags have said of it, less what is masked from the grader."""
        details = self._photos.details(photo)
        if self._graders.masking.identity:
            return replace(details, subject="", date="", visit="")
        return details

    def placement(self, photo: Photo) -> Placement:
        """How a photograph lies among the others of its eye, and the geometry that they share.

        Photographs are aligned when their geometry is first needed, and the result is kept.
        """
        return self._photos.placement(photo)

    def without_waiting(self) -> AbstractContextManager[None]:
        """Within it, geometry leaves out any photograph that has yet to be aligned.

        It is for a window's own thread, which must read the geometry again from a worker.
        """
        return without_waiting()

    def camera_scale(self, photo: Photo) -> float | None:
        """The µm/px that was set for all photographs of this one's size, if any."""
        return self._photos.cameras.scale(photo.shape)

    def count_from_camera(self, photo: Photo) -> int:
        """How many photographs have this one's size, and so count as its camera's."""
        return self._photos.cameras.count(photo.shape)

    def set_camera_scale(self, photo: Photo, um_per_px: float | None) -> None:
        """Give one scale to all photographs of this one's size, present and future.

        None takes it away. A scale that was entered for one photograph, or approved, stays.
        """
        self._photos.set_camera_scale(photo, um_per_px)
