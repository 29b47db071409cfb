"""What is on screen for one photograph."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from drusenstudio.fundus.field import Field
from drusenstudio.fundus.illumination import illumination
from drusenstudio.grading.details import Details
from drusenstudio.grading.geometry import Geometry
from drusenstudio.grading.observations import Observations
from drusenstudio.grading.result import Result, SubjectScore
from drusenstudio.labels import DRUSEN, Mark
from drusenstudio.learning.knowledge import Prediction, obey_marks
from drusenstudio.study import Approval, Origin, Photo, Study


@dataclass(eq=False)
class Sheet:
    """`predicted` is the prediction's mask, before marks."""

    photo: Photo
    tiers: list[np.ndarray]
    field: Field
    marks: np.ndarray
    geometry: Geometry = Geometry()
    details: Details = Details()
    observed: Observations = Observations()
    approval: Approval | None = None
    approved_mask: np.ndarray | None = None
    prediction: Prediction | None = None
    predicted: np.ndarray | None = None
    result: Result | None = None
    score: SubjectScore | None = None

    def read_grading(self, study: Study) -> None:
        self.approval = approval = study.approval(self.photo)
        self.approved_mask = approval.mask() if approval else None
        if approval and approval.lesions[DRUSEN].origin != Origin.PAINTED:
            self.marks = approval.ungradable() * np.uint8(Mark.CANNOT_GRADE)
        else:
            self.marks = study.marks(self.photo)
        self.geometry, self.details = (
            study.grading.geometry(self.photo),
            study.library.details(self.photo),
        )
        self.observed = study.grading.observations(self.photo)

    @cached_property
    def background(self) -> np.ndarray:
        """The illumination at the working scale."""
        return illumination(self.field.to_working(self.tiers[0]), self.field.working_mask())

    def mask(self, crop: Callable[[np.ndarray], np.ndarray] = np.copy) -> np.ndarray | None:
        """The drusen that the grader sees, through `crop`, which must return a new array."""
        if self.approved_mask is not None:
            return crop(self.approved_mask)
        return (
            None if self.predicted is None else obey_marks(crop(self.predicted), crop(self.marks))
        )
