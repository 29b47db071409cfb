"""`Study`: the one door for the window, the command line and scripts."""

import logging
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from drusenstudio.errors import InputError
from drusenstudio.fundus.field import Field
from drusenstudio.grading.details import Details, Observations
from drusenstudio.grading.geometry import Geometry
from drusenstudio.grading.result import Answer, Result
from drusenstudio.labels import BRUSHES, Mark
from drusenstudio.learning.knowledge import Knowledge, Model, Prediction, obey_marks
from drusenstudio.parallel import Progress, counted
from drusenstudio.study.clusters import Cluster, Clusters
from drusenstudio.study.discs import Discs
from drusenstudio.study.gradings import IMPORTED, SETTLED, Approval, Gradings
from drusenstudio.study.listing import Listing, list_photos
from drusenstudio.study.merging import Merged, merge_photo
from drusenstudio.study.packs import Packs
from drusenstudio.study.photos import Arrival, Photo, Photos
from drusenstudio.study.records import Records
from drusenstudio.study.regions import Region
from drusenstudio.study.store import Event, Store, is_study
from drusenstudio.study.teaching import Retraining, Teacher
from drusenstudio.study.versions import Version, Versions

_log = logging.getLogger(__name__)


class Study:
    """A folder of photographs, gradings and ensembles. Every change is on disk when it returns.

    Arrays have the upright photograph's size. Threads may share one Study.
    """

    def __init__(self, store: Store, grader: str | None) -> None:
        self._store = store
        self._photos, self._gradings = Photos(store), Gradings(store)
        self._clusters, self._versions = Clusters(store), Versions(store)
        self._teacher = Teacher(store, self._photos, self._gradings, self._clusters, self._versions)
        self._records = Records(store, self._photos, self._gradings)
        self.glaucoma = Discs(store, self._photos)
        self._learning = threading.RLock()  # held by whatever changes an ensemble
        self.packs = Packs(store, self._clusters, self._versions, self._teacher, self._learning)
        if grader is not None:
            # A visitor does not become the default while the usual grader has work here.
            self._work_as(grader, remember=not self._gradings.has_work())

    @classmethod
    def create(cls, folder: str | PathLike[str], grader: str | None = None) -> Self:
        return cls(Store(Path(folder), read_only=False, create=True), grader)

    @classmethod
    def open(
        cls, folder: str | PathLike[str], grader: str | None = None, read_only: bool = False
    ) -> Self:
        """A study has one writer at a time, and any number of readers."""
        return cls(Store(Path(folder), read_only), grader)

    @classmethod
    def open_or_create(cls, folder: str | PathLike[str], grader: str | None = None) -> Self:
        return (cls.open if is_study(Path(folder)) else cls.create)(folder, grader)

    def close(self) -> None:
        with self._learning:
            self._store.close()
        self._photos.forget()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def folder(self) -> Path:
        return self._store.folder

    @property
    def read_only(self) -> bool:
        return self._store.read_only

    @property
    def grader(self) -> str:
        """Whose marks and approvals these are. It starts as the last grader to work here."""
        return self._store.grader

    @grader.setter
    def grader(self, name: str) -> None:
        self._work_as(name, remember=True)

    def _work_as(self, name: str, remember: bool) -> None:
        if not name.strip():
            raise InputError("a grader's name cannot be empty")
        if remember and not self.read_only:
            self._store.set_setting("grader", name.strip())
        self._store.usual_grader = name.strip()

    @property
    def graders(self) -> list[str]:
        return self._gradings.graders()

    def working_as(self, grader: str) -> AbstractContextManager[None]:
        """Within it, this thread sees and acts as another grader."""
        return self._store.working_as(grader)

    @property
    def blinded(self) -> bool:
        """Whether the model and other graders are hidden from the present grader."""
        return self._store.blinded

    @blinded.setter
    def blinded(self, value: bool) -> None:
        with self._store.transaction():
            self._store.record("blind" if value else "unblind")
            self._store.set_setting(f"blinded {self.grader}", bool(value))

    def history(self, photo: Photo | None = None) -> list[Event]:
        """Who did what and when."""
        return self._store.history(photo.id if photo else None)

    def merge(self, copy: str | PathLike[str], progress: Progress | None = None) -> Merged:
        """Bring in a copy's photographs and gradings."""
        merged = Merged()
        with Study.open(copy, read_only=True) as other:
            for digest, their_id in counted(list(other._photos.digests().items()), progress):
                theirs = other._photos.by_id(their_id)
                photo = self.find_photo(digest) or self.add_photo(other._photos.arrival(theirs))
                with self._store.transaction():
                    newer = merge_photo(self._store, photo, other._store, theirs, merged)
                    self._records.fill_in(photo, other.details(theirs), newer)
        return merged

    # Photographs

    @property
    def photos(self) -> list[Photo]:
        return self._photos.all()

    def listing(self, photo: Photo | None = None, subject: str | None = None) -> list[Listing]:
        """Status, cluster, subject, eye and date: of all, of one photograph or of one subject's."""
        return list_photos(self._store, photo and self._mine(photo), subject)

    def add_photo(self, file: str | PathLike[str] | Arrival) -> Photo:
        """Copy a photograph in and give it a cluster. A duplicate returns the existing one."""
        arrival = file if isinstance(file, Arrival) else Arrival.read(Path(file))
        copy = self._photos.keep_copy(arrival)
        with self._store.transaction():
            if known := self._photos.with_pixels(arrival.pixels_sha256):
                return known
            photo = self._photos.insert(arrival, copy, self._clusters.place(arrival.signature))
            self._records.index(photo)
        if self._clusters.untaught_photos().bit_count() == 1:  # at each doubling: linear overall
            self.regroup()
        return photo

    def find_photo(self, pixels_sha256: str) -> Photo | None:
        return self._photos.with_pixels(pixels_sha256)

    def pixel_digests(self) -> frozenset[str]:
        return frozenset(self._photos.digests())

    def remove_photo(self, photo: Photo) -> None:
        """Delete its copy, marks, approvals and samples, for good."""
        with self._learning:
            self._photos.remove(self._mine(photo))

    def pixels(self, photo: Photo) -> np.ndarray:
        """Read-only RGB uint8, (rows, cols, 3)."""
        return self._photos.pixels(self._mine(photo))

    def thumbnail(self, photo: Photo) -> bytes:
        """A small JPEG."""
        return self._photos.thumbnail(photo)

    def field(self, photo: Photo) -> Field:
        return self._photos.field(photo)

    def code(self, kind: str, name: str) -> str:
        """The stand-in that exports give a "photo" (by its `file`) or a "subject"."""
        return self._store.code(kind, name)

    # Details and measurements

    def details(self, photo: Photo) -> Details:
        return self._records.details(photo)

    def describe(self, photo: Photo, **details: Any) -> None:
        """Set subject, eye, date, fovea, disc, um_per_px or field_angle_deg."""
        self._records.describe(photo, **details)

    def observations(self, photo: Photo) -> Observations:
        return self._records.observations(photo)

    def observe(self, photo: Photo, **observations: Any) -> None:
        """Set this grader's pigment, late_amd, reticular, drusen_size or gradable."""
        self._records.observe(photo, **observations)

    def geometry(self, photo: Photo) -> Geometry:
        """The landmarks, eye and scale in force: entered, found, or frozen by approval."""
        return self._records.geometry(photo)

    def answer(self, photo: Photo, shown: Prediction | None = None) -> Answer:
        """The approved mask, or else the marks over `shown`, by default the present prediction."""
        if approval := self.approval(photo):
            marks, model = approval.marks(), approval.model
            mask = marks == Mark.DRUSEN.value
        else:
            shown, marks = (
                shown if shown and not self.blinded else self.prediction(photo),
                self.marks(photo),
            )
            mask, model = obey_marks(shown.mask(), marks), str(shown.model)
        about = self.field(photo), self.geometry(photo), model, self._records.survey(photo).quality
        return Answer(
            mask, marks == Mark.CANNOT_GRADE.value, *about, self.observations(photo), bool(approval)
        )

    def measure(self, photo: Photo, shown: Prediction | None = None) -> Result:
        """The answer's ETDRS grid and stage."""
        return Result.of(self.answer(photo, shown))

    # Grading

    def paint(
        self, photo: Photo, region: np.ndarray, brush: str, origin: tuple[int, int] | None = None
    ) -> None:
        """One stroke of "drusen", "background", "cannot grade" or "erase".

        `region` is bool (rows, cols). With `origin`, it is a patch whose corner is that (row, col).
        """
        if brush not in BRUSHES:
            raise InputError(f"unknown brush {brush!r}: use one of {', '.join(BRUSHES)}")
        stroke = Region.within(photo, region, origin)
        if stroke.pixels.size:
            self._gradings.paint(self._mine(photo), stroke, BRUSHES[brush])

    def undo(self, photo: Photo) -> bool:
        """Take back the photograph's last stroke. False if there is none."""
        return self._gradings.step(self._mine(photo), redo=False)

    def redo(self, photo: Photo) -> bool:
        return self._gradings.step(self._mine(photo), redo=True)

    def can_undo(self, photo: Photo) -> bool:
        return self._gradings.next_step(photo, redo=False) is not None

    def can_redo(self, photo: Photo) -> bool:
        return self._gradings.next_step(photo, redo=True) is not None

    def marks(self, photo: Photo) -> np.ndarray:
        """Uint8: 0 unpainted, 1 drusen, 2 background, 3 cannot grade."""
        return self._gradings.marks(self._mine(photo))

    def approve(self, photo: Photo, shown: Prediction | None = None) -> None:
        """Freeze the marks over `shown`, by default the present prediction, as the answer."""
        if self.approval(photo) is None:
            answer = self.answer(photo, shown)
            self._freeze(photo, answer.mask, answer.ungradable, answer.model)

    def import_mask(
        self,
        photo: Photo,
        mask: np.ndarray,
        ungradable: np.ndarray | None = None,
        origin: str = IMPORTED,
    ) -> None:
        """Take a finished bool mask as the approved answer. An earlier approval is kept."""
        marks = Region.within(photo, mask).mask(photo.shape).view(np.uint8)
        if ungradable is not None:
            Region.within(photo, ungradable).fill(marks, Mark.CANNOT_GRADE)
        earlier = self.approval(photo)
        if earlier is None or not np.array_equal(earlier.marks(), marks):
            self._freeze(
                photo, marks == Mark.DRUSEN.value, marks == Mark.CANNOT_GRADE.value, origin
            )

    def _freeze(self, photo: Photo, drusen: np.ndarray, ungradable: np.ndarray, model: str) -> None:
        with self._store.transaction():
            self._gradings.reopen(photo)
            self._gradings.approve(photo, drusen, ungradable, model, self.geometry(photo))

    def reopen(self, photo: Photo, keep_mask: bool | None = None) -> None:
        """Let an approved photograph be changed again. The approval stays in `approvals`.

        `keep_mask` turns its mask into marks. That is the default for an imported one, which
        has no marks to fall back on.
        """
        with self._store.transaction():
            if approval := self.approval(photo):
                self._gradings.reopen(photo)
                if approval.model in (IMPORTED, SETTLED) if keep_mask is None else keep_mask:
                    self._gradings.paint_answer(photo, approval.marks())

    def approval(self, photo: Photo) -> Approval | None:
        """The present grader's standing approval."""
        return self._gradings.approval(self._mine(photo))

    def approvals(self, photo: Photo) -> list[Approval]:
        """Every approval by any grader, oldest first."""
        return self._gradings.approvals(self._mine(photo))

    def deciding_grader(self, photo: Photo, only: str | None = None) -> str | None:
        """Whose approval stands for the photograph: who settled it, or else the last to approve."""
        return self._gradings.deciding_grader(photo, only)

    # Predicting

    def predict(self, photo: Photo) -> np.ndarray:
        """Float32, with marks laid over it; above 0.5 is drusen. Or the approved mask."""
        if approval := self.approval(photo):
            return approval.mask().astype(np.float32)
        return obey_marks(self.prediction(photo).probability(), self.marks(photo))

    def prediction(self, photo: Photo) -> Prediction:
        """The model's answer alone. It is empty for a blinded grader."""
        if self.blinded:
            return Prediction.hidden(self.field(photo))
        return Prediction.make(self._photos.features(photo), self.model_of(photo))

    def spread(self, photo: Photo) -> np.ndarray:
        """Float32: the standard deviation of the ensemble's members."""
        features = self._photos.features(photo)
        spread = self.model_of(photo).ensemble.spread(features.planes)
        return features.field.to_photo(spread * features.inside)

    def model_of(self, photo: Photo) -> Model:
        with self._store.transaction(write=False):
            return self.knowledge().model_of(self.cluster_of(photo))

    def knowledge(self) -> Knowledge:
        """A snapshot of the clusters, which can answer for photographs outside the study."""
        return self._clusters.knowledge()

    # Learning

    def retrain(
        self, report: Callable[[Retraining], None] | None = None, progress: Progress | None = None
    ) -> list[int]:
        """Retrain the clusters whose labels changed, and return their ids."""
        retrained = []
        with self._learning:
            for retraining in self._teacher.retrain(progress):
                retrained.append(retraining.cluster)
                if report:
                    report(retraining)
                elif retraining.moved:
                    _log.warning("%s", retraining)
        return retrained

    def cluster_of(self, photo: Photo) -> int:
        return self._clusters.of(self._mine(photo).id)

    @property
    def clusters(self) -> list[Cluster]:
        return self._clusters.all()

    def most_useful_photo(self, besides: Photo | None = None) -> Photo | None:
        """The unlabelled photograph that would teach the most."""
        found = self._clusters.most_useful(besides.id if besides else None)
        return None if found is None else self._photos.by_id(found)

    def regroup(self) -> None:
        """Partition afresh the clusters that have never had a label."""
        self._clusters.regroup_untaught()

    def versions(self, cluster: int) -> list[Version]:
        """Newest first."""
        return self._versions.of(cluster)

    def restore(self, version: int) -> None:
        """Go back to a version. Its cluster's later labels stay, but teach nothing until let in."""
        with self._learning:
            self._versions.restore(version)

    def labels_aside(self, cluster: int) -> int:
        return len(self._versions.labels_aside(cluster))

    def let_labels_back_in(self, cluster: int) -> None:
        with self._learning:
            self._versions.let_back_in(cluster)

    def learn_afresh(
        self, report: Callable[[Retraining], None] | None = None, progress: Progress | None = None
    ) -> list[int]:
        """Partition every photograph anew, and train the new clusters."""
        with self._learning:
            self._clusters.start_afresh()
            return self.retrain(report, progress)

    @property
    def can_undo_learn_afresh(self) -> bool:
        return self._clusters.last_fresh_start() is not None

    def undo_learn_afresh(self) -> None:
        with self._learning:
            self._clusters.undo_fresh_start()

    def _mine(self, photo: Photo) -> Photo:
        self._photos.require(photo)
        return photo
