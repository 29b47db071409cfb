"""`Study`: the one door for the window, the command line and scripts."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import closing
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from drusenstudio.grading.questions import Value
from drusenstudio.grading.result import Answer, Result
from drusenstudio.grading.settlement import Clash, Keep
from drusenstudio.labels import DRUSEN
from drusenstudio.learning.knowledge import Prediction, obey_marks
from drusenstudio.parallel import Progress
from drusenstudio.study.arrivals import Arrival
from drusenstudio.study.events import Event
from drusenstudio.study.graders import Masking
from drusenstudio.study.grading.approvals import Approval
from drusenstudio.study.grading.merging import Merged, merge_copy
from drusenstudio.study.learning.teaching import Report
from drusenstudio.study.learning.versions import Version
from drusenstudio.study.parts import Parts
from drusenstudio.study.photos import Photo
from drusenstudio.study.storage.store import Store, is_study

Folder = str | PathLike[str]


class Study:
    """A folder of photographs, gradings and ensembles. Every change is on disk when it returns.

    Arrays have the upright photograph's size, and `lesion` is drusen wherever it is left out.
    Threads may share one Study. The everyday calls are here, and the rest are in groups:

    - `library`: the list of photographs, with their pixels, fields and details
    - `grading`: approvals, observations, geometry and imported masks
    - `learning`: clusters, models and predictions
    - `readings` and `worklists`: who is to read what, whose reading decides, and disagreements
    - `lesions`, `graders`, `codes`, `packs` and `glaucoma`
    """

    def __init__(self, store: Store, grader: str | None) -> None:
        self._parts = parts = Parts(store)
        self.library, self.grading, self.learning = parts.library, parts.grading, parts.learning
        self.lesions, self.graders, self.codes = parts.lesions, parts.graders, parts.codes
        self.readings, self.worklists = parts.readings, parts.worklists
        self.packs, self.glaucoma = parts.packs, parts.discs
        try:
            parts.trainer.follow_feature_set()
            if grader is not None:
                # A visitor does not become the default while the usual grader has work here.
                self.graders.switch(grader, remember=not self.graders.present_has_work())
        except BaseException:
            store.close()
            raise

    @classmethod
    def create(cls, folder: Folder, grader: str | None = None) -> Self:
        """Make a new, empty study in a folder, and open it for writing."""
        return cls(Store(Path(folder), read_only=False, create=True), grader)

    @classmethod
    def open(cls, folder: Folder, grader: str | None = None, read_only: bool = False) -> Self:
        """Open a study, which has one writer at a time and any number of readers.

        A writer upgrades a study of an earlier format. A reader leaves it as it is.
        """
        return cls(Store(Path(folder), read_only), grader)

    @classmethod
    def oversee(cls, folder: Folder) -> Self:
        """Read a study as none of its graders, so that nobody's masking hides anything."""
        study = cls.open(folder, read_only=True)
        study.graders.oversee()
        return study

    @staticmethod
    def exists(folder: Folder) -> bool:
        return is_study(Path(folder))

    @classmethod
    def open_or_create(cls, folder: Folder, grader: str | None = None) -> Self:
        """Open the study in a folder, or create one if it holds none."""
        if cls.exists(folder):
            return cls.open(folder, grader)
        return cls.create(folder, grader)

    def close(self) -> None:
        """Wait for any retrain to end, then let go of the study."""
        with self._parts.trainer.turn:
            self._parts.store.close()
        self._parts.photos.forget()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def folder(self) -> Path:
        return self._parts.store.folder

    @property
    def read_only(self) -> bool:
        return self._parts.store.read_only

    @property
    def grader(self) -> str:
        """Whose marks and approvals these are. It starts as the last grader to work here."""
        return self.graders.present

    @grader.setter
    def grader(self, name: str) -> None:
        self.graders.switch(name, remember=True)

    @property
    def blinded(self) -> bool:
        """Whether the model and other graders are hidden from the present grader."""
        return self.masking.graders and self.masking.model

    @blinded.setter
    def blinded(self, value: bool) -> None:
        self.masking = replace(self.masking, graders=bool(value), model=bool(value))

    @property
    def masking(self) -> Masking:
        """What is hidden from the present grader."""
        return self.graders.masking

    @masking.setter
    def masking(self, masking: Masking) -> None:
        self.mask(self.grader, masking)

    def mask(self, grader: str, masking: Masking) -> None:
        """Set what is hidden from a grader, who need not have worked here yet."""
        self._parts.protocol.mask(grader, masking)

    def title(self, photo: Photo) -> str:
        """What to call a photograph on screen: its file's name, unless identity is hidden."""
        return self.graders.title(photo)

    @property
    def revision(self) -> int:
        """A number that grows with everything that enters the history."""
        return self._parts.events.clock()

    def history(self, photo: Photo | None = None) -> list[Event]:
        """Who did what and when, oldest first."""
        return self._parts.events.history(photo.id if photo else None)

    def merge(self, copy: Folder, progress: Progress | None = None) -> Merged:
        """Bring in a copy's photographs and gradings."""
        self.graders.require_identity("merge a copy")
        with closing(Store(Path(copy), read_only=True)) as theirs:
            return merge_copy(self._parts, Parts(theirs), progress)

    # Photographs

    @property
    def photos(self) -> list[Photo]:
        return self._parts.photos.all()

    def add_photo(self, file: str | PathLike[str] | Arrival, red_free: bool = False) -> Photo:
        """Copy a photograph in and give it a cluster. A duplicate returns the existing one.

        `red_free` is your word that a grey picture is a red-free photograph.
        """
        arrival = file if isinstance(file, Arrival) else Arrival.read(Path(file), red_free)
        return self.library.add(arrival)

    def remove_photo(self, photo: Photo) -> None:
        """Delete its copy, marks, approvals and samples, for good."""
        with self._parts.trainer.turn:
            self._parts.photos.remove(photo)

    def describe(self, photo: Photo, **details: Any) -> None:
        """Set subject, eye, date, visit, fovea, disc, um_per_px or field_angle_deg."""
        self._parts.records.describe(photo, **details)

    def observe(self, photo: Photo, /, **observations: Any) -> None:
        """Set this grader's answers, each by the name of a question in `grading.form`.

        `late_amd` is True or False, or "non-central atrophy", "central atrophy" or "neovascular".
        On an approved photograph, this stores a new approval of the same masks.
        """
        self._parts.records.observe(photo, **observations)

    # Grading

    def add_lesion(self, name: str) -> str:
        """Turn on a built-in lesion or one of your own. It is harmless if the study has it."""
        return self.lesions.add(name)

    def paint(
        self,
        photo: Photo,
        region: np.ndarray,
        brush: str,
        origin: tuple[int, int] | None = None,
        lesion: str | None = None,
    ) -> None:
        """Make one stroke. The brush is a lesion's name, "background", "erase" or "cannot grade".

        `region` is bool (rows, cols). With `origin`, it is a patch whose corner is that (row, col).
        Background and erase act on `lesion` alone. Cannot grade holds for every lesion.
        """
        self.grading.paint(photo, region, brush, origin, lesion)

    def undo(self, photo: Photo) -> bool:
        """Take back the photograph's last stroke, of any lesion. False if there is none."""
        return self.grading.step(photo, redo=False)

    def redo(self, photo: Photo) -> bool:
        """Put back the last stroke that was undone. False if there is none."""
        return self.grading.step(photo, redo=True)

    def marks(self, photo: Photo, lesion: str = DRUSEN) -> np.ndarray:
        """Uint8: 0 unpainted, 1 the lesion, 2 background, 3 cannot grade."""
        return self.grading.marks(photo, lesion)

    def approve(
        self,
        photo: Photo,
        shown: Prediction | Iterable[Prediction] | None = None,
        lesions: Collection[str] | None = None,
    ) -> None:
        """Freeze the marks over the predictions `shown`, by default the present ones.

        It grades `lesions`, by default all that are turned on. Any already approved stay as they are.
        """
        self.grading.approve(
            photo, [shown] if isinstance(shown, Prediction) else shown or [], lesions
        )

    def settle(
        self,
        photo: Photo,
        graders: tuple[str, str],
        keep: Keep,
        answers: Mapping[str, Value] | None = None,
    ) -> None:
        """Approve, as a third grader, the masks of the "first", "second", "both" or "either".

        `answers` decides the observations on which the graders clash. With "first" or "second",
        any that it leaves out are that grader's. With the other two, that raises StudyError.
        """
        self._parts.settling.settle(photo, graders, keep, answers or {})

    def clashes(self, photo: Photo, graders: tuple[str, str]) -> list[Clash]:
        """The observations on which two graders' approvals differ, for `settle` to decide."""
        return self._parts.settling.clashes(photo, graders)

    def reopen(self, photo: Photo, keep_mask: bool | None = None) -> None:
        """Let an approved photograph be changed again. The approval stays in its history.

        `keep_mask` turns its masks into marks. That is the default for an imported or settled
        one, which has no marks to fall back on.
        """
        self.grading.reopen(photo, keep_mask)

    def approval(self, photo: Photo, grader: str | None = None) -> Approval | None:
        """A grader's standing approval: by default, the present one's."""
        return self.grading.approval(photo, grader)

    def answer(
        self,
        photo: Photo,
        shown: Prediction | None = None,
        grader: str | None = None,
        lesion: str = DRUSEN,
    ) -> Answer:
        """The approved mask, or else the marks over `shown`, by default the present prediction."""
        return self.grading.answer(photo, shown, grader, lesion)

    def measure(
        self, photo: Photo, shown: Prediction | None = None, lesion: str = DRUSEN
    ) -> Result:
        """The answer's ETDRS grid and, for drusen, its stage."""
        return Result.of(self.answer(photo, shown, lesion=lesion))

    # Learning

    def predict(self, photo: Photo, lesion: str = DRUSEN) -> np.ndarray:
        """Float32, with marks laid over it; above 0.5 is the lesion. Or the approved mask."""
        lesion, approval = self.lesions.named(lesion), self.approval(photo)
        if approval and lesion in approval.lesions:
            return approval.mask(lesion).astype(np.float32)
        probability = self.learning.prediction(photo, lesion).probability()
        return obey_marks(probability, self.marks(photo, lesion))

    def spread(self, photo: Photo, lesion: str = DRUSEN) -> np.ndarray:
        """Float32: the standard deviation of the ensemble's members."""
        return self.learning.spread(photo, lesion)

    def retrain(self, report: Report | None = None, progress: Progress | None = None) -> list[int]:
        """Retrain the ensembles whose labels changed, and return their clusters' ids."""
        return self._parts.trainer.retrain(report, progress)

    def retrains_due(self, lesion: str = DRUSEN) -> list[int]:
        """The clusters whose labels of a lesion changed after they last learnt, unless it is frozen."""
        lesion = self.lesions.named(lesion)
        due = [] if self.learning.frozen else self._parts.changes.due()
        return [topic.cluster for topic in due if topic.lesion == lesion]

    def cluster_of(self, photo: Photo) -> int:
        return self.learning.cluster_of(photo)

    def versions(self, cluster: int, lesion: str = DRUSEN) -> list[Version]:
        """The versions of a cluster's ensemble, newest first."""
        return self.learning.versions(cluster, lesion)

    def restore(self, version: int) -> None:
        """Go back to a version. Its cluster's later labels stay, but teach nothing until let in."""
        self.learning.restore(version)

    def let_labels_back_in(self, cluster: int, lesion: str = DRUSEN) -> None:
        """Let the labels that a restore set aside teach again."""
        self.learning.let_labels_back_in(cluster, lesion)
