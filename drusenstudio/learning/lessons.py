"""Fits a cluster's model to its stored samples, and holds it back where it would lose known lesions."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from drusenstudio.learning import format_1
from drusenstudio.learning.assessment import UNASSESSED, Assessment, assess
from drusenstudio.learning.boosting import Ensemble, fit_ensemble, refine_ensemble
from drusenstudio.learning.caution import Caution
from drusenstudio.learning.features import FEATURE_SET
from drusenstudio.learning.rehearsal import base_samples, trust_earned
from drusenstudio.learning.retina import Retina
from drusenstudio.learning.samples import SAMPLE, Kind, join
from drusenstudio.learning.veto import NO_VETO, fit_veto

SEVERAL = 3
"""A lesson may answer for untaught clusters once it has each class from this many photographs."""

# Added to the veto's log-odds, since a druse that is struck out is harder to notice than a false one.
_LENIENCE, _LENIENCE_WITH_NO_DRUSEN = 1.2, 2.0
_BASE_MASS, _BASE_MASS_FOR_ONE_PHOTO = 1.5, 0.3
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
    """Read a stored ensemble of any feature set, and raise ValueError if the bytes are damaged."""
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


def learn(blobs: Sequence[bytes], has_starter: bool) -> Lesson:
    """Fit a cluster's ensemble to its photographs' samples. Their order makes no difference."""
    blobs = sorted(blobs)
    samples = join(blobs)
    photo = np.repeat(np.arange(len(blobs)), [len(one) // SAMPLE.itemsize for one in blobs])
    with_lesion, with_background = (
        len(np.unique(photo[np.isin(samples["kind"], kinds)]))
        for kinds in ([Kind.LESION], [Kind.BACKGROUND, Kind.REJECTED])
    )
    lends, trust = bool(min(with_lesion, with_background) >= SEVERAL), 1.0
    if not has_starter:
        ensemble, trust = fit_ensemble(samples, has_starter), 1.0 if with_lesion else 0.0
    else:
        ensemble = fit_ensemble(np.concatenate([samples, base_samples()]), has_starter)
        if not with_lesion and len(blobs) == 1:
            trust = 0.0  # one eye without drusen says nothing of what drusen look like
        elif not lends:
            trust = trust_earned(ensemble)
        ensemble = replace(ensemble.scaled(trust), caution=Caution.of(samples, photo))
        if (
            len(blobs) > 1
            and (veto := fit_veto(NO_VETO, samples, photo, base_samples(), _BASE_MASS)).any()
        ):
            veto[-1] += _LENIENCE if with_lesion else _LENIENCE_WITH_NO_DRUSEN
            ensemble = replace(ensemble, veto=veto)
    return Lesson(ensemble, len(blobs), lends, replace(assess(ensemble, samples), trust=trust))


def refine(
    ensemble: Ensemble | None, caution: Caution, drawn: np.ndarray, has_starter: bool
) -> Ensemble:
    """Go on from a cluster's ensemble, or from none, with the samples of the one photograph it is for.

    `caution` is what applied to that photograph before its own marks.
    """
    samples = join([drawn.tobytes()])
    refined = refine_ensemble(ensemble, samples) if ensemble else fit_ensemble(samples, has_starter)
    if not has_starter:
        return refined
    photo = np.zeros(len(samples), int)
    veto = fit_veto(refined.veto, samples, photo, base_samples(), _BASE_MASS_FOR_ONE_PHOTO)
    return replace(refined, veto=veto, caution=caution.sparing(samples, photo))


def with_older_lesson(lesson: Lesson | None, blobs: Sequence[bytes], sent: bytes | None) -> Lesson:
    """Add what samples of format 1 teach, with a say in proportion to their photographs.

    `sent` is the ensemble that came with exactly these samples, if one did.
    """
    older = format_1.Ensemble.from_bytes(sent) if sent else format_1.fit_ensemble(blobs)
    if lesson is None:
        return Lesson(older, len(blobs), True, UNASSESSED)
    photos = lesson.photos + len(blobs)
    return replace(lesson, voter=Blend(lesson.voter, older, len(blobs) / photos), photos=photos)
