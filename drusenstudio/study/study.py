"""`Study`: the one door for the window, the command line and scripts."""

from contextlib import AbstractContextManager, closing
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from drusenstudio.errors import InputError
from drusenstudio.fundus.field import Field
from drusenstudio.grading.agreement import Keep
from drusenstudio.grading.details import Details, Observations
from drusenstudio.grading.geometry import Geometry
from drusenstudio.grading.result import Answer, Result
from drusenstudio.labels import BRUSHES
from drusenstudio.learning.knowledge import Knowledge, Model, Prediction, obey_marks
from drusenstudio.parallel import Progress
from drusenstudio.study.discs import Discs
from drusenstudio.study.grading.answers import Answers
from drusenstudio.study.grading.gradings import Approval, Gradings
from drusenstudio.study.grading.history import Event, list_events
from drusenstudio.study.grading.listing import Listing, list_photos
from drusenstudio.study.grading.merging import Merged, merge_copy
from drusenstudio.study.grading.records import Records
from drusenstudio.study.grading.regions import Region
from drusenstudio.study.learning.clusters import Cluster, Clusters
from drusenstudio.study.learning.packs import Packs
from drusenstudio.study.learning.samples import Samples
from drusenstudio.study.learning.teaching import Report, Teacher
from drusenstudio.study.learning.versions import Version, Versions
from drusenstudio.study.photos import Arrival, Photo, Photos
from drusenstudio.study.storage.store import Store, is_study


class Study:
    """A folder of photographs, gradings and ensembles. Every change is on disk when it returns.

    Arrays have the upright photograph's size. Threads may share one Study.
    """

    def __init__(self, store: Store, grader: str | None) -> None:
        self._store = store
        self._photos = photos = Photos(store)
        self._gradings = gradings = Gradings(store)
        self._clusters = clusters = Clusters(store)
        self._versions = versions = Versions(store)
        self._records = records = Records(store, photos, gradings)
        self._answers = Answers(store, photos, gradings, records, clusters)
        samples = Samples(store, photos, gradings, records)
        self._teacher = Teacher(store, photos, samples, clusters, versions)
        self.glaucoma = Discs(store, photos)
        self.packs = Packs(store, samples, clusters, versions, self._teacher)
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
    def oversee(cls, folder: str | PathLike[str]) -> Self:
        """Read a study as none of its graders, so that nobody's blinding hides anything."""
        store = Store(Path(folder), read_only=True)
        store.usual_grader = ""
        return cls(store, None)

    @staticmethod
    def exists(folder: str | PathLike[str]) -> bool:
        return is_study(Path(folder))

    @classmethod
    def open_or_create(cls, folder: str | PathLike[str], grader: str | None = None) -> Self:
        return (cls.open if cls.exists(folder) else cls.create)(folder, grader)

    def close(self) -> None:
        with self._teacher.turn:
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
        name = self.grader_named(name)
        if remember and not self.read_only:
            self._store.set_setting("grader", name)
        self._store.usual_grader = name

    def grader_named(self, name: str) -> str:
        """The name as this study spells it."""
        if not (name := name.strip()):
            raise InputError("a grader's name cannot be empty")
        return self._gradings.spelling(name)

    @property
    def graders(self) -> list[str]:
        return self._gradings.graders()

    def working_as(self, grader: str) -> AbstractContextManager[None]:
        """Within it, this thread sees and acts as another grader."""
        return self._store.working_as(self.grader_named(grader))

    @property
    def blinded(self) -> bool:
        """Whether the model and other graders are hidden from the present grader."""
        return self._store.blinded

    @blinded.setter
    def blinded(self, value: bool) -> None:
        with self._store.transaction():
            self._store.record("blind" if value else "unblind")
            self._store.set_blinded(self.grader, bool(value))

    @property
    def revision(self) -> int:
        """Grows with everything that enters the history."""
        return self._store.clock()

    def history(self, photo: Photo | None = None) -> list[Event]:
        """Who did what and when."""
        return list_events(self._store, photo)

    def merge(self, copy: str | PathLike[str], progress: Progress | None = None) -> Merged:
        """Bring in a copy's photographs and gradings."""
        with closing(Store(Path(copy), read_only=True)) as theirs:
            return merge_copy(self._store, theirs, self._records, self.add_photo, progress)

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
        with self._teacher.turn:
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
        return self._photos.details(photo)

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

    def answer(
        self, photo: Photo, shown: Prediction | None = None, grader: str | None = None
    ) -> Answer:
        """The approved mask, or else the marks over `shown`, by default the present prediction."""
        return self._answers.answer(photo, shown, grader)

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
        self._answers.approve(photo, shown)

    def import_mask(
        self, photo: Photo, mask: np.ndarray, ungradable: np.ndarray | None = None
    ) -> None:
        """Take a finished bool mask as the approved answer. An earlier approval is kept."""
        self._answers.import_mask(photo, mask, ungradable)

    def settle(self, photo: Photo, graders: tuple[str, str], keep: Keep) -> None:
        """Approve, as a third grader, the drusen of the "first", "second", "both" or "either"."""
        self._answers.settle(photo, graders, keep)

    def reopen(self, photo: Photo, keep_mask: bool | None = None) -> None:
        """Let an approved photograph be changed again. The approval stays in `approvals`.

        `keep_mask` turns its mask into marks. That is the default for an imported one, which
        has no marks to fall back on.
        """
        self._answers.reopen(photo, keep_mask)

    def approval(self, photo: Photo, grader: str | None = None) -> Approval | None:
        """A grader's standing approval: by default, the present one's."""
        return self._answers.approval(photo, grader)

    def approvals(self, photo: Photo) -> list[Approval]:
        """Every approval by any grader, oldest first."""
        return self._gradings.approvals(self._mine(photo))

    def deciding_grader(self, photo: Photo) -> str | None:
        """Whose grading stands for the photograph. A blinded grader is shown only their own."""
        return self.grader if self.blinded else self._gradings.deciding_grader(photo)

    # Predicting

    def predict(self, photo: Photo) -> np.ndarray:
        """Float32, with marks laid over it; above 0.5 is drusen. Or the approved mask."""
        if approval := self.approval(photo):
            return approval.mask().astype(np.float32)
        return obey_marks(self.prediction(photo).probability(), self.marks(photo))

    def prediction(self, photo: Photo, model: Model | None = None) -> Prediction:
        """A model's answer alone: by default, its cluster's. It is empty for a blinded grader."""
        return self._answers.prediction(photo, model)

    def spread(self, photo: Photo) -> np.ndarray:
        """Float32: the standard deviation of the ensemble's members."""
        return self._answers.spread(photo)

    def model_of(self, photo: Photo) -> Model:
        return self._answers.model_of(photo)

    def knowledge(self) -> Knowledge:
        """A snapshot of the clusters, which can answer for photographs outside the study."""
        return self._clusters.knowledge()

    # Learning

    def retrain(self, report: Report | None = None, progress: Progress | None = None) -> list[int]:
        """Retrain the clusters whose labels changed, and return their ids."""
        return self._teacher.retrain(report, progress)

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
        with self._teacher.turn:
            self._versions.restore(version)

    def labels_aside(self, cluster: int) -> int:
        return len(self._versions.labels_aside(cluster))

    def let_labels_back_in(self, cluster: int) -> None:
        with self._teacher.turn:
            self._versions.let_back_in(cluster)

    def learn_afresh(
        self, report: Report | None = None, progress: Progress | None = None
    ) -> list[int]:
        """Partition every photograph anew, and train the new clusters."""
        with self._teacher.turn:
            self._clusters.start_afresh()
            return self.retrain(report, progress)

    @property
    def can_undo_learn_afresh(self) -> bool:
        return self._clusters.last_fresh_start() is not None

    def undo_learn_afresh(self) -> None:
        with self._teacher.turn:
            self._clusters.undo_fresh_start()

    def _mine(self, photo: Photo) -> Photo:
        self._photos.require(photo)
        return photo
