"""What a study knows at one moment, and the predictions made from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from drusenstudio.fundus.field import Field
from drusenstudio.labels import DRUSEN, Mark
from drusenstudio.learning.boosting import (
    Ensemble,
    Starter,
    as_probability,
)
from drusenstudio.learning.caution import Caution
from drusenstudio.learning.clustering import Profile, cluster_to_join, most_similar
from drusenstudio.learning.lessons import SEVERAL, Voter, refine
from drusenstudio.learning.retina import Retina
from drusenstudio.learning.samples import draw_samples
from drusenstudio.learning.trimming import Trim, narrower_than, widened

THRESHOLD = 0.5


@dataclass(frozen=True, eq=False)
class Model:
    """What answers for one lesion in a photograph.

    With no `taught` ensemble it has no cluster or version: drusen then have the starter model,
    and any other lesion has nothing. If it `lends`, it may answer for untaught clusters.
    `trust` is below 1 if its lesson was held back, and it is `refined` once it has also learnt
    from the marks of the one photograph that it answers for. The starter model answers with
    the `lent_caution`, which the study's taught clusters have earned together.
    """

    lesion: str = DRUSEN
    taught: Voter | None = None
    cluster: int | None = None
    version: int | None = None
    lends: bool = False
    trust: float = 1.0
    borrowed: bool = False
    refined: bool = False
    trim: Trim = Trim()
    hidden: bool = False
    lent_caution: Caution = Caution()

    @property
    def ensemble(self) -> Voter | None:
        """What votes: the taught ensemble, or else the starter model if the lesion has one."""
        return self.taught or (Starter(self.lent_caution) if self.lesion == DRUSEN else None)

    @property
    def caution(self) -> Caution:
        """The say that the eye judge has in this model."""
        return self.taught.caution if isinstance(self.taught, Ensemble) else self.lent_caution

    @property
    def has_no_effect(self) -> bool:
        """Whether nothing that it was taught may answer for other photographs."""
        if self.trust or not isinstance(self.taught, Ensemble):
            return False
        return not (self.taught.veto.any() or self.taught.caution.acts)

    def refined_by(self, retina: Retina, marks: np.ndarray) -> "Model":
        """This model after more learning from one photograph's marks, at the working scale.

        An ensemble of an earlier feature set cannot go on learning, and is returned as it is.
        """
        if not isinstance(self.taught, Ensemble | None):
            return self
        has_starter = self.lesion == DRUSEN
        drawn = draw_samples(retina, marks, approved=False, has_starter=has_starter)
        if not len(drawn):
            return self
        refined = refine(self.taught, self.caution, drawn, has_starter)
        return replace(self, taught=refined, refined=True)

    @property
    def reason(self) -> str:
        """Why this model answers, in sentences for the grader."""
        if self.hidden:
            return "You are blinded, so no model answers."
        if self.borrowed:
            reason = (
                "Too little has been taught on photographs like this one, so the most similar "
                "cluster answers."
            )
        elif self.lent_caution.acts:
            reason = (
                "Too little has been taught on photographs like this one, so the starter model "
                "answers. It is stricter than at first, since several eyes had no drusen."
            )
        elif self.cluster is None:
            reason = (
                "Nothing like this photograph has been taught, and no other cluster has learnt "
                f"both {self.lesion} and background from {SEVERAL} photographs."
            )
        elif self.trust == 1:
            reason = "It has learnt from the labels of photographs like this one."
        else:
            reason = (
                f"What its cluster was taught is held back{' in part' if self.trust else ''}, "
                f"until more photographs show that it would not lose real {self.lesion}."
            )
        return f"{reason} Your marks here refine it." if self.refined else reason

    def spread(self, retina: Retina) -> np.ndarray:
        """The standard deviation of the members' probabilities, at the photograph's size."""
        if self.taught is None:
            return np.zeros(retina.field.shape, np.float32)
        spread = np.std([as_probability(one) for one in self.taught.member_votes(retina)], axis=0)
        return retina.field.to_photo(spread * retina.inside)

    def __str__(self) -> str:
        if self.hidden:
            return "none (blinded)"
        if self.cluster is None:
            untaught = "this photograph's marks alone" if self.refined else "none (not taught yet)"
            starter = "starter model (stricter)" if self.lent_caution.acts else "starter model"
            return starter if self.lesion == DRUSEN else untaught
        name = f"cluster {self.cluster}, version {self.version}"
        return f"{name} (borrowed)" if self.borrowed else name


@dataclass(frozen=True)
class Knowledge:
    """Every cluster's profile, and the taught ones' models of one lesion. Empty, it is the starter model."""

    profiles: Mapping[int, Profile] = field(default_factory=dict)
    models: Mapping[int, Model] = field(default_factory=dict)
    apart: frozenset[int] = frozenset()
    lesion: str = DRUSEN
    trim: Trim = Trim()

    @property
    def open_profiles(self) -> dict[int, Profile]:
        """The profiles of the clusters that may take new photographs and lend their ensembles."""
        return {key: one for key, one in self.profiles.items() if key not in self.apart}

    def model_of(self, cluster: int) -> Model:
        """The model that answers for a cluster.

        It is the cluster's own, unless that is missing or has no effect. It is then the most similar
        lender's, or else the starter model.
        """
        own = self.models.get(cluster)
        if own is None or own.has_no_effect:
            lent = self._borrow(self.profiles[cluster].mean)
            if own is None or lent.borrowed or lent.caution.acts:
                return lent
        return replace(own, trim=self.trim)

    def model_for(self, signature: np.ndarray) -> Model:
        """The model that a photograph would get if it were added."""
        cluster = cluster_to_join(signature, self.open_profiles)
        return self._borrow(signature) if cluster is None else self.model_of(cluster)

    def _borrow(self, signature: np.ndarray) -> Model:
        lenders = {
            key: profile
            for key, profile in self.open_profiles.items()
            if key in self.models and self.models[key].lends
        }
        lender = most_similar(signature, lenders)
        if lender is None:
            return Model(self.lesion, trim=self.trim, lent_caution=self._caution_to_lend())
        return replace(self.model_of(lender), borrowed=True)

    def _caution_to_lend(self) -> Caution:
        """What all open clusters have earned, once that rests on several eyes of each class."""
        taught = (self.models[key] for key in self.open_profiles if key in self.models)
        pooled = Caution.pooled(one.caution for one in taught)
        rarer_class = min(len(pooled.with_drusen), len(pooled.without_drusen))
        return pooled if rarer_class >= SEVERAL else Caution()


@dataclass(frozen=True, eq=False)
class Prediction:
    """A model's answer for one photograph, as probabilities at the working scale.

    `moved` holds both sides of each outline that the model's trim has moved, if it has a width.
    """

    field: Field
    working: np.ndarray
    model: Model
    moved: np.ndarray | None = None

    @classmethod
    def make(cls, retina: Retina, model: Model, um_per_px: float | None = None) -> "Prediction":
        """Apply a model and its trim. The trim's smallest size needs the photograph's scale."""
        if model.ensemble is None:
            return cls.empty(retina.field, model)
        vote, trim, moved = model.ensemble.vote(retina), model.trim, None
        if trim.width:
            before, vote = vote > 0, widened(vote, trim.width)
            crossed = (before != (vote > 0)).view(np.uint8)
            moved = cv2.dilate(crossed, np.ones((5, 5), np.uint8)) > 0
        working = as_probability(vote)
        working *= retina.inside
        if trim.smallest_um and um_per_px:
            smallest_px = trim.smallest_um / um_per_px / retina.field.px_per_working_px
            working[narrower_than(working > THRESHOLD, smallest_px)] = 0
        return cls(retina.field, working, model, moved)

    @classmethod
    def empty(cls, field: Field, model: Model) -> "Prediction":
        """A prediction that outlines nothing."""
        return cls(field, np.zeros(field.working_shape, np.float32), model)

    def probability(self) -> np.ndarray:
        """The probability of the lesion as float32, at the photograph's size."""
        return self.field.to_photo(self.working)

    def mask(self) -> np.ndarray:
        """The bool mask of the lesion, at the photograph's size."""
        return self.probability() > THRESHOLD

    def uncertainty(self) -> np.ndarray:
        """The doubt at the working scale: 1 where the probability is a half, and 0 where it is certain."""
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
    np.copyto(answer[box], marks[box] == Mark.LESION.value, where=marks[box] > 0)
    return answer
