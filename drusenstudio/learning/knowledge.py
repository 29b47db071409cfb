"""What a study knows at one moment, and the predictions made from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import cv2
import numpy as np

from drusenstudio.fundus.field import Field
from drusenstudio.labels import Mark
from drusenstudio.learning.boosting import STARTER_MODEL, Ensemble
from drusenstudio.learning.clustering import Profile, cluster_to_join, most_similar
from drusenstudio.learning.features import Features

THRESHOLD = 0.5


@dataclass(frozen=True, eq=False)
class Model:
    """The ensemble that answers for a photograph. The starter model has no cluster or version."""

    ensemble: Ensemble = STARTER_MODEL
    cluster: int | None = None
    version: int | None = None
    borrowed: bool = False
    hidden: bool = False

    def __str__(self) -> str:
        if self.cluster is None:
            return "none (blinded)" if self.hidden else "starter model"
        name = f"cluster {self.cluster}, version {self.version}"
        return f"{name} (borrowed)" if self.borrowed else name


@dataclass(frozen=True)
class Knowledge:
    """Every cluster's profile, and the taught ones' models. Empty, it is the starter model."""

    profiles: Mapping[int, Profile] = field(default_factory=dict)
    models: Mapping[int, Model] = field(default_factory=dict)
    apart: frozenset[int] = frozenset()

    @property
    def open_profiles(self) -> dict[int, Profile]:
        """Those of the clusters that take newcomers and lend: all but the ones set apart."""
        return {key: one for key, one in self.profiles.items() if key not in self.apart}

    def model_of(self, cluster: int) -> Model:
        return self.models.get(cluster) or self._borrow(self.profiles[cluster].mean)

    def model_for(self, signature: np.ndarray) -> Model:
        """The model that a photograph would get if it were added."""
        cluster = cluster_to_join(signature, self.open_profiles)
        return self._borrow(signature) if cluster is None else self.model_of(cluster)

    def _borrow(self, signature: np.ndarray) -> Model:
        lenders = {key: one for key, one in self.open_profiles.items() if key in self.models}
        lender = most_similar(signature, lenders)
        if lender is None:
            return Model()
        return Model(self.models[lender].ensemble, lender, self.models[lender].version, True)


@dataclass(frozen=True, eq=False)
class Prediction:
    """A model's answer for one photograph, held at the working scale."""

    field: Field
    working: np.ndarray
    model: Model

    @classmethod
    def make(cls, features: Features, model: Model) -> "Prediction":
        working = model.ensemble.probability(features.planes)
        working *= features.inside
        return cls(features.field, working, model)

    @classmethod
    def hidden(cls, field: Field) -> "Prediction":
        """What a blinded grader sees: nothing."""
        return cls(field, np.zeros(field.working_shape, np.float32), Model(hidden=True))

    def probability(self) -> np.ndarray:
        """Float32, at the photograph's size."""
        return self.field.to_photo(self.working)

    def mask(self) -> np.ndarray:
        return self.probability() > THRESHOLD

    def uncertainty(self) -> np.ndarray:
        """At the working scale: 1 where the probability is a half, and 0 where it is certain."""
        return 1 - np.abs(2 * self.working - 1)

    def uncertain_spot(
        self, marks: np.ndarray, visited: list[tuple[float, float]]
    ) -> tuple[float, float] | None:
        """The (row, col) with the most doubt around it, away from marks and `visited` spots."""
        doubt = (self.uncertainty() > 0.5) & (self.field.labels_to_working(marks) == 0)
        density = cv2.GaussianBlur(doubt.astype(np.float32), (0, 0), 6)
        for row, col in map(self.field.point_in_working, visited):
            cv2.circle(density, (round(col), round(row)), 60, (0,), -1)
        _, peak, _, (x, y) = cv2.minMaxLoc(density)
        return self.field.point_in_photo((y, x)) if peak > 0.05 else None


def obey_marks(answer: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """Lay marks over a probability or a mask, in place."""
    col, row, cols, rows = cv2.boundingRect(marks)
    box = np.s_[row : row + rows, col : col + cols]
    np.copyto(answer[box], marks[box] == Mark.DRUSEN.value, where=marks[box] > 0)
    return answer
