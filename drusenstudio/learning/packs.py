"""A knowledge pack: clusters, their ensembles and their samples, with no picture or identifier."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from drusenstudio.archives import pack, read_archive, unpack
from drusenstudio.bundled import RESOURCES
from drusenstudio.labels import Mark
from drusenstudio.learning.boosting import Ensemble
from drusenstudio.learning.clustering import Profile
from drusenstudio.learning.samples import SAMPLE
from drusenstudio.texture.vocabulary import NAMES

KIND, FORMAT_VERSION = "knowledge pack", 1


@dataclass(frozen=True, eq=False)
class PackedCluster:
    """`samples` has one store of SAMPLE for each photograph that taught it."""

    profile: Profile
    ensemble: Ensemble
    samples: list[bytes]


@cache
def vocabulary_id() -> str:
    """Samples mean the same only under the same planes and the same networks behind them."""
    networks = ((RESOURCES / f"{name}.onnx").read_bytes() for name in ("starter", "landmarks"))
    return hashlib.sha256(" ".join(NAMES).encode() + b"".join(networks)).hexdigest()


def pack_to_bytes(clusters: list[PackedCluster]) -> bytes:
    parts = {}
    for number, cluster in enumerate(clusters):
        parts[f"profile_{number}"] = cluster.profile.to_bytes()
        parts[f"ensemble_{number}"] = cluster.ensemble.to_bytes()
        # Sorted, so that their order says nothing of when each was graded.
        parts |= {f"samples_{number}_{i}": store for i, store in enumerate(sorted(cluster.samples))}
    about = {"vocabulary": vocabulary_id(), "photographs": [len(one.samples) for one in clusters]}
    return pack(
        {name: np.frombuffer(part, np.uint8) for name, part in parts.items()},
        about,
        KIND,
        FORMAT_VERSION,
    )


def read_pack(file: Path) -> list[PackedCluster]:
    return read_archive(file, _from_bytes)


def _from_bytes(stored: bytes) -> list[PackedCluster]:
    """Raises ValueError, with the cause, for a pack that is damaged or incompatible."""
    arrays, about = unpack(stored, KIND, FORMAT_VERSION)
    if about.get("vocabulary") != vocabulary_id():
        raise ValueError("incompatible: the pack was made with other features than this version's")
    try:
        clusters = [
            PackedCluster(
                Profile.from_bytes(arrays[f"profile_{number}"].tobytes()),
                Ensemble.from_bytes(arrays[f"ensemble_{number}"].tobytes()),
                [arrays[f"samples_{number}_{i}"].tobytes() for i in range(count)],
            )
            for number, count in enumerate(about["photographs"])
        ]
        sound = all(map(_is_sound, clusters))
    except (KeyError, TypeError, ValueError):
        sound = False
    if not sound:
        raise ValueError("the knowledge pack is damaged")
    return clusters


def _is_sound(cluster: PackedCluster) -> bool:
    profile, stores = cluster.profile, [np.frombuffer(store, SAMPLE) for store in cluster.samples]
    return bool(
        np.isfinite(np.r_[profile.mean, profile.variance, profile.weight]).all()
        and min(profile.variance.min(), profile.weight) > 0
    ) and all(
        len(one)
        and (one["mark"] <= Mark.BACKGROUND).all()
        and ((one["weight"] > 0) & (one["weight"] < 1e9)).all()
        for one in stores
    )
