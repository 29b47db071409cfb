"""Turns a cluster's stored samples into the model that answers for it."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from drusenstudio.learning import format_1
from drusenstudio.learning.assessment import UNASSESSED, Assessment, assess
from drusenstudio.learning.boosting import Ensemble, fit_ensemble
from drusenstudio.learning.features import FEATURE_SET
from drusenstudio.learning.retina import Retina
from drusenstudio.learning.samples import join

_BLEND_HEADER = struct.Struct("<dI")


class Voter(Protocol):
    """An ensemble of any feature set. A vote is half the log-odds, as float32 at the working scale."""

    @property
    def feature_set(self) -> str: ...

    def vote(self, retina: Retina) -> np.ndarray: ...

    def member_votes(self, retina: Retina) -> list[np.ndarray]: ...

    def to_bytes(self) -> bytes: ...


@dataclass(frozen=True, eq=False)
class Blend:
    """A cluster's own ensemble beside that of guests of format 1, whose samples it cannot read."""

    own: Voter
    older: format_1.Ensemble
    older_share: float
    feature_set = f"{FEATURE_SET} and {format_1.FEATURE_SET}"

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Blend":
        share, length = _BLEND_HEADER.unpack_from(stored)
        rest = stored[_BLEND_HEADER.size :]
        return cls(
            Ensemble.from_bytes(rest[:length]), format_1.Ensemble.from_bytes(rest[length:]), share
        )

    def to_bytes(self) -> bytes:
        own = self.own.to_bytes()
        return _BLEND_HEADER.pack(self.older_share, len(own)) + own + self.older.to_bytes()

    def vote(self, retina: Retina) -> np.ndarray:
        share = self.older_share
        return (1 - share) * self.own.vote(retina) + share * self.older.vote(retina)

    def member_votes(self, retina: Retina) -> list[np.ndarray]:
        return self.own.member_votes(retina) + self.older.member_votes(retina)


def read_voter(feature_set: str, stored: bytes) -> Voter:
    """Raises ValueError for bytes that are no ensemble of that feature set."""
    for kind in (Ensemble, format_1.Ensemble, Blend):
        if kind.feature_set == feature_set:
            return kind.from_bytes(stored)
    raise ValueError(f"the feature set {feature_set} is unknown")


@dataclass(frozen=True, eq=False)
class Lesson:
    """What some photographs taught. If it `lends`, it may answer for untaught clusters too."""

    voter: Voter
    photos: int
    lends: bool
    assessment: Assessment


def learn(stores: Sequence[bytes], has_starter: bool) -> Lesson:
    """Fit an ensemble to several photographs' samples. Their order makes no difference."""
    samples = join(sorted(stores))
    ensemble = fit_ensemble(samples, has_starter)
    return Lesson(ensemble, len(stores), True, assess(ensemble, samples))


def with_older_lesson(lesson: Lesson | None, stores: Sequence[bytes], sent: bytes | None) -> Lesson:
    """Add what samples of format 1 teach, with a say in proportion to their photographs.

    `sent` is the ensemble that came with exactly these samples, if one did.
    """
    older = format_1.Ensemble.from_bytes(sent) if sent else format_1.fit_ensemble(stores)
    if lesson is None:
        return Lesson(older, len(stores), True, UNASSESSED)
    photos = lesson.photos + len(stores)
    return replace(lesson, voter=Blend(lesson.voter, older, len(stores) / photos), photos=photos)
