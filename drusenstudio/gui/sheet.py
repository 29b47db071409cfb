"""What is on screen for one photograph."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from drusenstudio.fundus.field import Field
from drusenstudio.fundus.illumination import illumination
from drusenstudio.grading.details import Details
from drusenstudio.grading.etdrs import Druse
from drusenstudio.grading.geometry import Geometry
from drusenstudio.grading.observations import Observations
from drusenstudio.grading.proposals import proposals
from drusenstudio.grading.result import Result, SubjectScore
from drusenstudio.labels import DRUSEN, Mark
from drusenstudio.learning.knowledge import Prediction, obey_marks
from drusenstudio.learning.trimming import Trim
from drusenstudio.study import Approval, Origin, Photo, Region, Study

Crop = Callable[[np.ndarray], np.ndarray]


@dataclass(eq=False)
class Layer:
    """One lesion of the photograph. `predicted` is the prediction's mask, before marks.

    `numbers` gives each pixel of a druse its place in `drusen`, from 1, as they were last measured.
    `trim` is None for a mask that was approved with none.
    """

    lesion: str
    marks: np.ndarray
    painted: bool = False
    locked: np.ndarray | None = None
    here_only: np.ndarray | None = None
    trim: Trim | None = None
    has_own_trim: bool = False
    approved_mask: np.ndarray | None = None
    prediction: Prediction | None = None
    predicted: np.ndarray | None = None
    result: Result | None = None
    numbers: np.ndarray | None = None
    prediction_due: bool = True
    result_due: bool = True

    @property
    def approved(self) -> bool:
        return self.approved_mask is not None

    @property
    def drusen(self) -> list[Druse]:
        """The drusen as they were last measured. It is empty where sizes are withheld."""
        return self.result.grid.drusen if self.result and self.result.grid else []

    def druse_at(self, row: int, col: int) -> Druse | None:
        """The measured druse that covers a pixel, if there is one."""
        numbers = self.numbers
        if numbers is None or not (0 <= row < numbers.shape[0] and 0 <= col < numbers.shape[1]):
            return None
        return (
            self.drusen[int(numbers[row, col]) - 1] if self.drusen and numbers[row, col] else None
        )

    def read_grading(self, study: Study, photo: Photo, approval: Approval | None) -> None:
        """Read this lesion's marks, trim and approved mask. Its prediction falls due."""
        frozen = approval and approval.lesions.get(self.lesion)
        self.approved_mask = approval.mask(self.lesion) if approval and frozen else None
        if frozen and frozen.origin != Origin.PAINTED:
            self.marks, self.locked, self.here_only = np.zeros(photo.shape, np.uint8), None, None
        else:
            self.marks = study.marks(photo, self.lesion)
            self.locked = study.grading.locked(photo, self.lesion)
            self.here_only = study.grading.here_only(photo, self.lesion)
        own = None if frozen else study.learning.trims.of_photo(photo, self.lesion)
        self.trim = frozen.trim if frozen else own or study.learning.trims.of_study(self.lesion)
        self.has_own_trim = own is not None
        if approval:
            self.marks[approval.ungradable()] = Mark.CANNOT_GRADE
        self.painted = bool((self.marks == Mark.LESION.value).any())
        self.prediction_due = True

    def mask(self, crop: Crop = np.copy) -> np.ndarray | None:
        """The lesion as the grader sees it, through `crop`, which must return a new array."""
        if self.approved_mask is not None:
            return crop(self.approved_mask)
        return (
            None if self.predicted is None else obey_marks(crop(self.predicted), crop(self.marks))
        )


class Sheet:
    """A layer for each lesion that is turned on. `lesion` is the one being painted.

    `ticks` holds the grader's word on whether to grade a lesion here, where they have given it.
    """

    def __init__(
        self, photo: Photo, tiers: list[np.ndarray], field: Field, ticks: dict[str, bool]
    ) -> None:
        self.photo, self.tiers, self.field, self.ticks = photo, tiers, field, ticks
        self.layers: dict[str, Layer] = {}
        self.lesion = DRUSEN
        self.geometry, self.details, self.observed = Geometry(), Details(), Observations()
        self.approval: Approval | None = None
        self.score: SubjectScore | None = None
        self.looked_ahead = False  # whether the next photograph has been asked for

    def read_grading(self, study: Study) -> None:
        """Read everything but the predictions, which all fall due."""
        before, self.approval = self.approval, study.approval(self.photo)
        self.layers = {
            lesion: self.layers.get(lesion) or Layer(lesion, np.empty(0))
            for lesion in study.lesions
        }
        if self.lesion not in self.layers:
            self.lesion = DRUSEN
        for lesion, layer in self.layers.items():
            layer.read_grading(study, self.photo, self.approval)
            if layer.approved:
                self.ticks.pop(lesion, None)
            elif before and not self.approval and lesion not in before.lesions:
                self.ticks.setdefault(lesion, layer.painted)  # reopening must not make it absent
        self.read_records(study)

    def read_records(self, study: Study) -> None:
        """Read the geometry, the details and the observations, which is quick."""
        with study.library.without_waiting():  # measuring aligns the visits, and sets it again
            self.geometry = study.grading.geometry(self.photo)
        self.details = study.library.details(self.photo)
        self.observed = study.grading.observations(self.photo)

    def show_stroke(self, study: Study, stroke: Region, mark: Mark, here_only: bool) -> None:
        """Show a stored stroke of the chosen lesion. Only cannot grade touches the others."""
        layer = self.chosen
        if mark == Mark.LESION:
            layer.painted = True
            self.ticks.pop(layer.lesion, None)
        if mark == Mark.CANNOT_GRADE or Mark.CANNOT_GRADE in layer.marks[stroke.box][stroke.pixels]:
            self.read_grading(study)
        else:
            stroke.fill(layer.marks, mark)
            if layer.locked is not None:
                stroke.fill(layer.locked, False)
            if here_only and layer.here_only is None:
                layer.here_only = np.zeros(self.photo.shape, bool)
            if layer.here_only is not None:
                stroke.fill(layer.here_only, here_only)
            layer.prediction_due = True

    def grades(self, layer: Layer) -> bool:
        """Whether a lesion is approved, or would be at the next approval.

        An approved photograph takes up only a lesion that is chosen, painted or ticked.
        """
        taken_up = self.approval is None or layer is self.chosen or layer.painted
        return layer.approved or self.ticks.get(layer.lesion, taken_up)

    @property
    def graded(self) -> list[Layer]:
        """The layers that are approved, or would be at the next approval."""
        return [layer for layer in self.layers.values() if self.grades(layer)]

    @property
    def to_approve(self) -> list[Prediction]:
        """The predictions that approval would freeze. Empty until all of them are on screen."""
        shown = [layer.prediction for layer in self.graded if not layer.approved]
        return [one for one in shown if one] if all(shown) else []

    def result_of(self, layer: Layer) -> Result | None:
        """A lesion's measurements, or None if it is not being graded here."""
        return layer.result if self.grades(layer) else None

    @property
    def proposals(self) -> dict[str, bool | str]:
        """The observations that the lesions on screen suggest."""
        results = {layer.lesion: layer.result for layer in self.graded if layer.result}
        return proposals(results, self.observed)

    @cached_property
    def background(self) -> np.ndarray:
        """The illumination at the working scale."""
        return illumination(self.field.to_working(self.tiers[0]), self.field.working_mask())

    # The lesion being painted

    @property
    def chosen(self) -> Layer:
        return self.layers[self.lesion]

    @property
    def marks(self) -> np.ndarray:
        return self.chosen.marks

    @property
    def prediction(self) -> Prediction | None:
        return self.chosen.prediction

    def mask(self) -> np.ndarray | None:
        return self.chosen.mask()
