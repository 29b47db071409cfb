"""A knowledge pack: the samples that taught a study's clusters, with no picture or identifier."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from drusenstudio.archives import pack, unpack
from drusenstudio.labels import DRUSEN
from drusenstudio.learning import format_1, samples
from drusenstudio.learning.clustering import Profile
from drusenstudio.learning.features import FEATURE_SET

KIND, FORMAT_VERSION = "knowledge pack", 2

_SOUNDNESS = {FEATURE_SET: samples.are_sound, format_1.FEATURE_SET: format_1.are_sound}


@dataclass(frozen=True, eq=False)
class PackedSource:
    """One photograph's samples of one lesion, with the profile of the cluster that they taught.

    `source` is a random code, and a higher `revision` of it replaces a lower one. With no samples
    and no profile, it withdraws the source. Only samples of format 1 come with an `ensemble`.
    """

    source: str
    revision: int
    lesion: str
    feature_set: str
    samples: bytes
    profile: Profile | None = None
    ensemble: bytes | None = None


def pack_to_bytes(sources: list[PackedSource]) -> bytes:
    """Write a pack. Its sources go in the order of their codes, which hides when each was graded."""
    blobs: dict[bytes, str] = {}

    def stored(blob: bytes | None) -> str | None:
        return blobs.setdefault(blob, f"part_{len(blobs)}") if blob else None

    listed = [
        vars(one)
        | {
            "samples": stored(one.samples),
            "profile": stored(one.profile.to_bytes() if one.profile else None),
            "ensemble": stored(one.ensemble),
        }
        for one in sorted(sources, key=lambda one: one.source)
    ]
    arrays = {name: np.frombuffer(blob, np.uint8) for blob, name in blobs.items()}
    return pack(arrays, {"sources": listed}, KIND, FORMAT_VERSION)


def pack_from_bytes(stored: bytes) -> list[PackedSource]:
    """Read a pack, and raise ValueError with the cause if it is damaged or incompatible."""
    arrays, about = unpack(stored, KIND, FORMAT_VERSION)
    blobs = {name: array.tobytes() for name, array in arrays.items()}
    try:
        read = _read_format_1 if "vocabulary" in about else _read
        sources = list(read(blobs, about))
        known = all(one.feature_set in _SOUNDNESS for one in sources if one.samples)
        sound = known and all(map(_is_sound, sources))
    except (KeyError, TypeError, ValueError):
        known, sound = True, False
    if not known:
        raise ValueError("incompatible: the pack was made with features that this version lacks")
    if not sound:
        raise ValueError("the knowledge pack is damaged")
    return sources


def _read(blobs: dict[str, bytes], about: dict[str, Any]) -> Iterator[PackedSource]:
    for one in about["sources"]:
        yield PackedSource(
            one["source"],
            one["revision"],
            one["lesion"],
            one["feature_set"],
            blobs[one["samples"]] if one["samples"] else b"",
            Profile.from_bytes(blobs[one["profile"]]) if one["profile"] else None,
            blobs[one["ensemble"]] if one["ensemble"] else None,
        )


def _read_format_1(blobs: dict[str, bytes], about: dict[str, Any]) -> Iterator[PackedSource]:
    known = about["vocabulary"] == format_1.PACK_VOCABULARY
    for cluster, count in enumerate(about["photographs"]):
        for store in (blobs[f"samples_{cluster}_{number}"] for number in range(count)):
            yield PackedSource(
                hashlib.sha256(store).hexdigest(),
                0,
                DRUSEN,
                format_1.FEATURE_SET if known else "unknown",
                store,
                Profile.from_bytes(blobs[f"profile_{cluster}"]),
                blobs[f"ensemble_{cluster}"],
            )


def _is_sound(one: PackedSource) -> bool:
    texts = one.source, one.lesion, one.feature_set
    if not (all(isinstance(text, str) for text in texts) and isinstance(one.revision, int)):
        return False
    if not 0 <= one.revision < 2**62:
        return False
    if one.profile is None:
        return not one.samples
    if one.ensemble:
        format_1.Ensemble.from_bytes(one.ensemble)
    values = np.r_[one.profile.mean, one.profile.variance, one.profile.weight]
    return bool(
        one.samples
        and np.isfinite(values).all()
        and min(one.profile.variance.min(), one.profile.weight) > 0
        and _SOUNDNESS[one.feature_set](one.samples)
    )
