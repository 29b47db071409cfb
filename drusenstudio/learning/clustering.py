"""Structural similarity clustering of photographs' wavelet signatures."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from drusenstudio.texture.wavelets import LEVELS, LOW_CHANNELS

_STAGES = [LOW_CHANNELS + 3 * level for level in range(LEVELS + 1)]
_MOST_CLUSTERS = 12
# Signatures are scaled so that one camera's variance is about 1. Blueness, the third value, varies
# more, since the lens yellows with age.
_LEAST_VARIANCES = np.r_[1, 1, 4, np.ones(_STAGES[-1] - 3)]
_MOST_VARIANCE = 2.5  # times the least, or one wide cluster would swallow every camera
_FIT_LIMIT = 3.0  # mean squared deviation, in variances, past which a photograph fits no cluster


@dataclass(frozen=True, eq=False)
class Profile:
    """A cluster's Gaussian over signatures, and how many photographs it was estimated from."""

    mean: np.ndarray
    variance: np.ndarray
    weight: float

    @classmethod
    def of(cls, signatures: np.ndarray, shares: np.ndarray | None = None) -> "Profile":
        """Estimate a cluster from signatures (n, channels), each with its share in it: EM's M step."""
        shares = np.ones(len(signatures)) if shares is None else shares + 1e-12
        mean = np.average(signatures, axis=0, weights=shares)
        least = _LEAST_VARIANCES[: signatures.shape[1]]
        variance = np.average((signatures - mean) ** 2, axis=0, weights=shares)
        return cls(mean, np.clip(variance, least, least * _MOST_VARIANCE), float(shares.sum()))

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Profile":
        values = np.frombuffer(stored, "<f8")
        mean, variance = values[1:].reshape(2, _STAGES[-1])
        return cls(mean, variance, float(values[0]))

    def to_bytes(self) -> bytes:
        return np.r_[self.weight, self.mean, self.variance].astype("<f8").tobytes()

    def similarity(self, signatures: np.ndarray) -> np.ndarray:
        """The log of the cluster's probability for each signature, up to a constant."""
        terms = (signatures - self.mean) ** 2 / self.variance + np.log(self.variance)
        return np.log(self.weight) - terms.sum(axis=-1) / 2

    def fits(self, signature: np.ndarray) -> bool:
        """Whether both the low-pass channels and the detail channels are close enough."""
        parts = np.split((signature - self.mean) ** 2 / self.variance, [LOW_CHANNELS])
        # A mean taken from few photographs is itself uncertain.
        return all(part.mean() < _FIT_LIMIT * (1 + 1 / self.weight) for part in parts)


def most_similar(signature: np.ndarray, profiles: Mapping[int, Profile]) -> int | None:
    """The id of the most probable cluster, however badly it fits, or None if there is none."""
    return max(profiles, key=lambda key: float(profiles[key].similarity(signature)), default=None)


def cluster_to_join(signature: np.ndarray, profiles: Mapping[int, Profile]) -> int | None:
    """The most probable of the clusters that a photograph fits, if it fits any."""
    return most_similar(signature, {k: one for k, one in profiles.items() if one.fits(signature)})


def partition(signatures: np.ndarray) -> list[np.ndarray]:
    """Split (n, channels) into clusters, as many as BIC supports. Returns each one's rows."""
    n, channels = signatures.shape
    best_score, best_labels = -np.inf, np.zeros(n, int)
    for count in range(1, min(n, _MOST_CLUSTERS) + 1):
        labels, likelihood = coarse_to_fine_em(signatures, count)
        score = likelihood - count * channels * np.log(n + 1) / 2
        if score <= best_score and count > len(set(best_labels)) + 1:
            break
        if score > best_score:
            best_score, best_labels = score, labels
    return [np.flatnonzero(best_labels == label) for label in dict.fromkeys(best_labels)]


def coarse_to_fine_em(signatures: np.ndarray, count: int) -> tuple[np.ndarray, float]:
    """EM on the low-pass channels, refined as each finer level is let in.

    Returns each row's cluster and the log-likelihood.
    """
    low = signatures[:, :LOW_CHANNELS]
    order = np.argsort(
        (low - low.mean(axis=0)) @ np.linalg.eigh(np.cov(low.T, bias=True))[1][:, -1]
    )
    shares = np.zeros((count, len(signatures)))
    for row, members in zip(shares, np.array_split(order, count), strict=True):
        row[members] = 1  # start from equal slices along the main axis
    for channels in _STAGES:
        seen, likelihood = signatures[:, :channels], -np.inf
        for _ in range(30):
            scores = np.array([Profile.of(seen, row).similarity(seen) for row in shares])
            totals = np.logaddexp.reduce(scores)
            shares = np.exp(scores - totals)
            previous, likelihood = likelihood, float(totals.sum())
            if likelihood - previous < 1e-3 * len(seen):
                break
    return shares.argmax(axis=0), likelihood


def most_informative(unlabelled: np.ndarray, labelled: np.ndarray) -> int:
    """The row whose labels would bring the most other photographs near to a labelled one."""
    from scipy.spatial.distance import cdist  # slow to load

    others = unlabelled[:: 1 + len(unlabelled) // 400]
    now = cdist(others, labelled).min(axis=1) if len(labelled) else np.full(len(others), np.inf)
    return int(np.minimum(cdist(unlabelled, others), now).sum(axis=1).argmin())
