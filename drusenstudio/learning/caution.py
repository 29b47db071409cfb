"""How far a study's labels let the eye judge overrule the starter model.

The eye judge knows many look-alikes that a few rejected outlines could never teach, but it also
doubts some real drusen. So it has no say until eyes have turned out to have no drusen. Where it is
unsure, an eye then follows the labelled eyes that it resembles.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from drusenstudio.learning.eye_judge import TEXTURE_VALUES
from drusenstudio.learning.features import EYE_VERDICT, eye_texture, eye_verdict
from drusenstudio.learning.retina import Retina
from drusenstudio.learning.samples import Kind, outlined_and_unpainted
from drusenstudio.texture.vocabulary import LOGIT_STEP

_MOST_REMEMBERED = 48
CAUTION = np.dtype(
    [
        ("counts", "u1", 2),
        ("textures", "u1", (2, _MOST_REMEMBERED, TEXTURE_VALUES)),
        ("has_lookalike", "?"),
        ("least_verdict", "<f8"),
    ]
)
"""A caution as it is stored."""

# These are all in the eye judge's log-odds.
_BAR, _BAR_WITH_NO_DRUSEN = -0.2, -0.35
_RESEMBLANCE_GAIN, _MOST_STRICTER, _MOST_MILDER = 2.0, 0.7, 1.0
_ABOVE_LEAST_VERDICT = 0.6  # less than _MOST_MILDER, so that a labelled eye keeps its drusen
_SUREST_VERDICT, _DISCREDITING_VERDICT = 4.0, -1.5

_SPARED_QUANTILE = 0.05
_LOOKALIKE_WEIGHT = 1200  # about 3,000 rejected pixels, which is more than a healthy eye has
_VOTES_PER_VERDICT = 6.0  # steep, so that an outline stays or goes whole


def _verdicts(samples: np.ndarray) -> np.ndarray:
    return (samples["planes"][:, EYE_VERDICT] - np.float32(128)) * np.float32(LOGIT_STEP)


def _textures(samples: np.ndarray, chosen: np.ndarray) -> tuple[bytes, ...]:
    """The textures of an even choice of the photographs to which the `chosen` samples belong."""
    found = samples["descriptors"][chosen & (samples["kind"] == Kind.WHOLE_EYE), :TEXTURE_VALUES]
    step = 1 + (len(found) - 1) // _MOST_REMEMBERED if len(found) else 1
    return tuple(one.tobytes() for one in found[::step])


def _distance(texture: np.ndarray, eyes: tuple[bytes, ...], fewest: int) -> float:
    """How far a texture would be from the nearest of some eyes, were there only `fewest` of them.

    The larger class would otherwise seem the nearer, merely for being larger.
    """
    known = np.frombuffer(b"".join(eyes), np.uint8).reshape(len(eyes), -1)
    distances = np.sort(np.linalg.norm(known - texture.astype(float), axis=1))
    if distances[0] == 0:  # it is one of them
        return 1e-6
    return float(distances[(len(eyes) + 1) // (fewest + 1) - 1])


@dataclass(frozen=True)
class Caution:
    """What some photographs' labels say about the eye judge.

    `with_drusen` and `without_drusen` hold the texture of each such eye. It `has_lookalike` if much
    was outlined in one of the latter. `least_verdict` is the eye judge's verdict on the labelled
    drusen that it doubts most.
    """

    with_drusen: tuple[bytes, ...] = ()
    without_drusen: tuple[bytes, ...] = ()
    has_lookalike: bool = False
    least_verdict: float = _SUREST_VERDICT

    @classmethod
    def of(cls, samples: np.ndarray, photo: np.ndarray) -> "Caution":
        """Learn from labelled samples, where `photo` numbers each one's photograph."""
        kinds = samples["kind"]
        left_standing = outlined_and_unpainted(samples)
        drusen, rejected, standing = (
            np.bincount(photo, samples["weight"] * chosen)
            for chosen in (kinds == Kind.LESION, kinds == Kind.REJECTED, left_standing)
        )
        # An eye whose outlines were mostly left alone has drusen, though none was painted.
        empty = (drusen == 0) & (standing <= rejected / 4)
        has_lookalike = bool((rejected[empty] >= _LOOKALIKE_WEIGHT).any())
        return cls((), _textures(samples, empty[photo]), has_lookalike).sparing(samples, photo)

    @classmethod
    def pooled(cls, parts: Iterable["Caution"]) -> "Caution":
        """What several clusters' labels say together."""
        parts = [cls(), *parts]
        return cls(
            tuple(texture for one in parts for texture in one.with_drusen),
            tuple(texture for one in parts for texture in one.without_drusen),
            any(one.has_lookalike for one in parts),
            min(one.least_verdict for one in parts),
        )

    @classmethod
    def from_record(cls, record: np.ndarray) -> "Caution":
        """Read a record of dtype CAUTION."""
        with_drusen, without_drusen = (
            tuple(one.tobytes() for one in textures[:count])
            for textures, count in zip(record["textures"], record["counts"], strict=True)
        )
        least_verdict = float(record["least_verdict"])
        return cls(with_drusen, without_drusen, bool(record["has_lookalike"]), least_verdict)

    def to_record(self) -> np.ndarray:
        """A record of dtype CAUTION."""
        record = np.zeros((), CAUTION)
        record["has_lookalike"], record["least_verdict"] = self.has_lookalike, self.least_verdict
        for side, textures in enumerate((self.with_drusen, self.without_drusen)):
            for place, texture in enumerate(textures[-_MOST_REMEMBERED:]):
                record["textures"][side, place] = np.frombuffer(texture, np.uint8)
                record["counts"][side] += 1
        return record

    def sparing(self, samples: np.ndarray, photo: np.ndarray) -> "Caution":
        """A copy that keeps nearly all the drusen that are labelled in each of these photographs."""
        drusen = np.flatnonzero(samples["kind"] == Kind.LESION)
        verdicts = _verdicts(samples)[drusen]
        order = np.lexsort((verdicts, photo[drusen]))
        eyes, starts, counts = np.unique(photo[drusen][order], True, return_counts=True)
        doubted = verdicts[order][starts + (counts * _SPARED_QUANTILE).astype(int)]
        return replace(
            self,
            with_drusen=self.with_drusen + _textures(samples, np.isin(photo, eyes)),
            least_verdict=float(doubted.min(initial=self.least_verdict)),
        )

    @property
    def acts(self) -> bool:
        """Whether the eye judge has a say.

        One healthy eye earns it none, and it has none if it is sure that labelled drusen are false.
        """
        earned = len(self.without_drusen) > 1 or (self.has_lookalike and bool(self.with_drusen))
        return earned and self.least_verdict > _DISCREDITING_VERDICT

    def bar(self, texture: np.ndarray) -> float:
        """The verdict below which outlines are struck out, in an eye with this texture."""
        if not self.with_drusen:
            return _BAR_WITH_NO_DRUSEN
        fewest = min(len(self.with_drusen), len(self.without_drusen))
        to_drusen = _distance(texture, self.with_drusen, fewest)
        to_none = _distance(texture, self.without_drusen, fewest)
        stricter = _RESEMBLANCE_GAIN * np.log(to_drusen / to_none)
        bar = min(_BAR, self.least_verdict + _ABOVE_LEAST_VERDICT)
        return bar + float(np.clip(stricter, -_MOST_MILDER, _MOST_STRICTER))

    def apply(self, vote: np.ndarray, retina: Retina) -> None:
        """Lower a working picture's `vote`, in place, wherever the verdict is below the bar."""
        if self.acts:
            limit = self._limit(retina.get(eye_verdict), retina.get(eye_texture))
            np.minimum(vote, cv2.resize(limit, vote.shape[::-1]), out=vote)

    def spares(self, samples: np.ndarray, texture: np.ndarray) -> np.ndarray:
        """Whether each sample of one eye is above the bar."""
        if not self.acts:
            return np.ones(len(samples), bool)
        return self._limit(_verdicts(samples), texture) > 0

    def _limit(self, verdicts: np.ndarray, texture: np.ndarray) -> np.ndarray:
        return (verdicts - np.float32(self.bar(texture))) * np.float32(_VOTES_PER_VERDICT)
