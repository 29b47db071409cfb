"""Probabilistic boosting on top of what was known before: equations (2) to (6)."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from drusenstudio.learning import probe, trees
from drusenstudio.learning.caution import CAUTION, Caution
from drusenstudio.learning.features import (
    EYE_VERDICT,
    FEATURE_SET,
    NAMES,
    STARTER,
    compute_descriptors,
    compute_planes,
    starter_logits,
)
from drusenstudio.learning.probe import PROBE, Exercise
from drusenstudio.learning.retina import Retina
from drusenstudio.learning.samples import Kind
from drusenstudio.learning.veto import NO_VETO, apply_veto, verdict_on
from drusenstudio.parallel import cores, in_threads
from drusenstudio.texture.vocabulary import LOGIT_STEP, logit_planes

MEMBERS = 2
_STEPS, _STEP_SIZE = 320, 0.012
_REFINING_STEPS, _REFINING_STEP_SIZE = 80, 0.005
_NEARLY_FOUND = -0.5
_ROUNDS, _FEATURES_TRIED, _SAMPLES_FOR_TREES = 12, 10, 3000
_RATE, _SHRINKAGE_SHARE = 0.1, 0.05

# The starter model's say is capped, so that a few strokes can overturn it.
_STARTER_VOTES = np.clip((np.arange(256, dtype=np.float32) - 128) * (LOGIT_STEP / 2), -2.5, 2.5)
_VOTE_WITH_NO_STARTER = np.float32(-2)

_MEMBER = np.dtype([("probe", PROBE), ("trees", trees.TREE, _ROUNDS)])
_STORED = np.dtype(
    [
        ("has_starter", "?"),
        ("veto", "<f4", len(NO_VETO)),
        ("caution", CAUTION),
        ("members", _MEMBER, MEMBERS),
    ]
)


@dataclass(frozen=True, eq=False)
class Ensemble:
    """The mean of several boosted members. Each adds a probe, then trees, to the starting vote.

    That vote is the starter model's if the lesion `has_starter`, and otherwise says no everywhere.
    The `veto` and the `caution` then strike out whole outlines of the starter model.
    """

    members: np.ndarray
    has_starter: bool
    veto: np.ndarray = field(default_factory=lambda: NO_VETO)
    caution: Caution = Caution()
    feature_set = FEATURE_SET

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Ensemble":
        """Read a stored ensemble, and raise ValueError if the bytes are damaged."""
        (found,) = np.frombuffer(stored, _STORED)
        members = found["members"]
        trees.from_bytes(members["trees"].tobytes(), len(NAMES))
        caution = Caution.from_record(found["caution"])
        weights = np.frombuffer(members["probe"].tobytes() + found["veto"].tobytes(), "<f4")
        if not (np.isfinite(weights).all() and np.isfinite(caution.least_verdict)):
            raise ValueError("the ensemble is damaged")
        return cls(members, bool(found["has_starter"]), found["veto"], caution)

    def to_bytes(self) -> bytes:
        parts = self.has_starter, self.veto, self.caution.to_record(), self.members
        return np.array(parts, _STORED).tobytes()

    def vote(self, retina: Retina) -> np.ndarray:
        """Equation (3), f(x), for every pixel of the working picture."""
        planes, descriptors = retina.get(compute_planes), retina.get(compute_descriptors)
        total, share = starting_vote(planes[STARTER], self.has_starter), self._share
        step = math.ceil(len(total) / cores())
        in_threads(
            lambda top: probe.add_votes(
                *(total, planes, descriptors, self.members["probe"], share),
                rows=slice(top, min(top + step, len(total))),
            ),
            range(0, len(total), step),
        )
        flat = planes.reshape(len(planes), -1)
        trees.add_votes(total.reshape(-1), flat, self.members["trees"].ravel(), share)
        apply_veto(self.veto, total, retina)
        self.caution.apply(total, retina)
        return total

    def member_votes(self, retina: Retina) -> list[np.ndarray]:
        """Each member's own vote for every pixel of the working picture."""
        return [replace(self, members=member[None]).vote(retina) for member in self.members]

    def vote_on(self, samples: np.ndarray) -> np.ndarray:
        """Equation (3), f(x), for samples. The veto judges each alone, and the caution is left out."""
        total = self._vote_without_veto(samples)
        return np.minimum(total, verdict_on(self.veto, samples)) if self.veto.any() else total

    def _vote_without_veto(self, samples: np.ndarray) -> np.ndarray:
        total, inputs = self._vote_without_probes(samples), probe.inputs_of(samples)
        for one in self.members["probe"]:
            total += probe.log_odds(one, inputs) * (self._share / 2)
        return total

    def _vote_without_probes(self, samples: np.ndarray) -> np.ndarray:
        planes = np.ascontiguousarray(samples["planes"].T)
        total = starting_vote(planes[STARTER], self.has_starter)
        trees.add_votes(total, planes, self.members["trees"].ravel(), self._share)
        return total

    @property
    def _share(self) -> float:
        return 1 / len(self.members)

    def scaled(self, share: float) -> "Ensemble":
        """A copy whose change to the starting vote is multiplied by `share`, from 0 to 1."""
        members = self.members.copy()
        members["probe"]["second"] *= share
        members["trees"]["leaves"] *= share
        return replace(self, members=members)

    def feature_use(self) -> list[tuple[str, float]]:
        """The features that the trees selected, with their share of the fall in loss."""
        grown = self.members["trees"]
        gains = np.bincount(grown["features"].ravel(), grown["gains"].ravel(), len(NAMES))
        return [(NAMES[i], float(gains[i] / gains.sum())) for i in np.argsort(-gains) if gains[i]]


@dataclass(frozen=True)
class Starter:
    """The starter model, which answers for drusen until a cluster is taught."""

    caution: Caution = Caution()
    feature_set = FEATURE_SET

    def vote(self, retina: Retina) -> np.ndarray:
        """Half the log-odds of drusen, for every pixel of the working picture."""
        _, plane = next(logit_planes("starter model", retina.get(starter_logits)))
        total = starting_vote(cv2.resize(plane, retina.inside.shape[::-1]), has_starter=True)
        self.caution.apply(total, retina)
        return total

    def member_votes(self, retina: Retina) -> list[np.ndarray]:
        return [self.vote(retina)]

    def vote_on(self, samples: np.ndarray) -> np.ndarray:
        """Half the log-odds of drusen, for each sample."""
        return starting_vote(samples["planes"][:, STARTER].copy(), has_starter=True)

    def to_bytes(self) -> bytes:
        return b""


STARTER_MODEL = Starter()


def starting_vote(starter_plane: np.ndarray, has_starter: bool) -> np.ndarray:
    """The vote before any teaching, as a new float32 array of the plane's shape."""
    if not has_starter:
        return np.full(starter_plane.shape, _VOTE_WITH_NO_STARTER)
    return cv2.LUT(np.atleast_2d(starter_plane), _STARTER_VOTES).reshape(starter_plane.shape)


def as_probability(vote: np.ndarray) -> np.ndarray:
    """Turn votes into probabilities. Under the exponential loss, a vote is half the log-odds."""
    return (np.tanh(vote) + 1) / 2


def _exercise(
    samples: np.ndarray, has_starter: bool, offset: np.ndarray, known: np.ndarray
) -> Exercise:
    """The task of adding to the votes `offset`. Rehearsed samples keep their `known` votes."""
    kinds = samples["kind"]
    targets = np.where(kinds == Kind.REHEARSED, as_probability(known), kinds == Kind.LESION)
    if has_starter:
        # A label that agrees with the starter model is no news, so it asks only that the vote stay.
        # More certainty of background would pull in the edge of every druse, and more certainty of
        # drusen would bring back the false outlines that the starter model only just strikes out.
        starter = as_probability(STARTER_MODEL.vote_on(samples))
        agrees = (kinds != Kind.REHEARSED) & ((starter > 0.5) == (targets == 1))
        targets[agrees] = starter[agrees]
    doubt = (kinds == Kind.UNPAINTED).astype(np.float32)
    return Exercise(probe.inputs_of(samples), 2 * offset, targets, doubt, samples["weight"])


def _for_members(samples: np.ndarray) -> np.ndarray:
    """The samples that teach the members. The others teach only the veto and the caution."""
    return samples[~np.isin(samples["kind"], [Kind.REJECTED, Kind.WHOLE_EYE])]


def _each_member(fit: Callable[[int, np.random.Generator], tuple[np.ndarray, ...]]) -> np.ndarray:
    fitted = in_threads(lambda seed: fit(seed, np.random.default_rng(seed)), range(MEMBERS))
    members = np.empty(MEMBERS, _MEMBER)
    members["probe"], members["trees"] = map(np.array, zip(*fitted, strict=True))
    return members


def fit_ensemble(samples: np.ndarray, has_starter: bool) -> Ensemble:
    """Boost each member from its own random start. The same samples give the same bytes."""
    samples = _for_members(samples)
    start = starting_vote(samples["planes"][:, STARTER].copy(), has_starter)
    exercise = _exercise(samples, has_starter, start, start)

    def fit(_: int, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        fitted = probe.fit_probe(probe.blank_probe(rng), exercise, _STEPS, _STEP_SIZE, rng)
        vote = start + probe.log_odds(fitted, exercise.inputs) / 2
        return fitted, _grow_trees(samples, exercise, as_probability(vote), rng)

    return Ensemble(_each_member(fit), has_starter)


def _grow_trees(
    samples: np.ndarray, exercise: Exercise, found: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Trees for what the probe, whose probabilities are `found`, still gets wrong."""
    weights = exercise.weights * (1 - exercise.doubt * found)
    # Each sample is entered as both classes, in proportion to its target.
    loss = np.r_[weights * exercise.targets * (1 - found), weights * (1 - exercise.targets) * found]
    # Samples are kept in proportion to their loss, so that few are spent on plain background.
    chance = np.minimum(_SAMPLES_FOR_TREES * loss / max(loss.sum(), 1e-9), 1)
    kept = np.flatnonzero(rng.random(len(loss)) < chance)
    # The eye judge's plane, which is the last, would only tell the trees which photograph this is.
    order = rng.random((_ROUNDS, trees.DEPTH, EYE_VERDICT)).argsort()
    return trees.grow(
        np.ascontiguousarray(samples["planes"][kept % len(samples)].T),
        kept < len(samples),
        loss[kept] / chance[kept],
        order[..., :_FEATURES_TRIED],
        _RATE,
        shrinkage=30 + _SHRINKAGE_SHARE * loss.sum(),
    )


def refine_ensemble(ensemble: Ensemble, samples: np.ndarray) -> Ensemble:
    """Go on fitting the probes to one photograph's samples, for that photograph alone."""
    samples = _for_members(samples)
    known = ensemble._vote_without_veto(samples)
    # One photograph's strokes are few, so what it already shows must not be taught as background.
    samples["kind"][(samples["kind"] == Kind.UNPAINTED) & (known > _NEARLY_FOUND)] = Kind.REHEARSED
    exercise = _exercise(
        samples, ensemble.has_starter, ensemble._vote_without_probes(samples), known
    )

    def fit(member: int, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        start = ensemble.members[member]
        steps = _REFINING_STEPS, _REFINING_STEP_SIZE
        return probe.fit_probe(start["probe"], exercise, *steps, rng), start["trees"]

    return replace(ensemble, members=_each_member(fit))
