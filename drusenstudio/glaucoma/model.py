"""A trained glaucoma model: its file, its risk, and when it must withhold one."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from drusenstudio.archives import pack, read_archive, unpack
from drusenstudio.bundled import RESOURCES
from drusenstudio.errors import InputError
from drusenstudio.files import write_whole
from drusenstudio.fundus.disc import Outlines
from drusenstudio.glaucoma.features import CAMERA_MEASURES, WEIGHTS, Examination
from drusenstudio.glaucoma.kernels import Scaler, rbf

SHIPPED = RESOURCES / "glaucoma.npz"
FORMAT_VERSION = 1
SPECIFICITY = 0.85

LEAST_HEALTHY_EYES = 30
PERCENTILES = np.linspace(0, 100, 101)
UNFAMILIAR = "this camera is unlike those that the model knows; calibrate it on healthy eyes"

_NEIGHBOURS, _FAMILIAR_WITHIN = 3, 1.5


def screening_threshold(healthy_scores: np.ndarray) -> float:
    return float(np.quantile(healthy_scores, SPECIFICITY))


@dataclass(frozen=True)
class Finding:
    """`withheld` says why `risk` is None. `score` and the outlines are there if a disc is."""

    withheld: str = ""
    outlines: Outlines | None = None
    score: float | None = None
    risk: float | None = None
    above_threshold: bool | None = None
    control_percentile: float | None = None
    case_percentile: float | None = None
    level: float = math.nan  # the score after the camera's calibration

    @property
    def vertical_cdr(self) -> float | None:
        """None for a disc that cannot be graded, whose outlines are only a guess."""
        gradable = self.withheld in ("", UNFAMILIAR)
        return self.outlines.vertical_cdr if self.outlines and gradable else None


@dataclass(frozen=True, eq=False)
class GlaucomaModel:
    """Holds image features and score distributions, and no genotype or subject id.

    `controls` and `cases` are held-out scores at PERCENTILES, and `evidence` is the slope and
    intercept of their log likelihood ratio. Each row of `cameras` describes a known photograph,
    and its entry in `shifts` brings that camera's scores to the model's.
    """

    about: dict[str, Any]
    mean: np.ndarray
    spread: np.ndarray
    feature_weights: np.ndarray
    support: np.ndarray
    weights: np.ndarray
    controls: np.ndarray
    cases: np.ndarray
    evidence: np.ndarray
    cameras: np.ndarray
    shifts: np.ndarray

    @classmethod
    def load(cls, file: Path = SHIPPED) -> "GlaucomaModel":
        return read_archive(file, cls.from_bytes)

    @classmethod
    def from_bytes(cls, stored: bytes) -> "GlaucomaModel":
        arrays, about = unpack(stored, "glaucoma model", FORMAT_VERSION)
        try:
            model = cls(about, **arrays)
            sound = model._is_sound()
        except (TypeError, KeyError, IndexError, ValueError):
            sound = False
        if not sound:
            raise ValueError("the glaucoma model is damaged")
        return model

    def _is_sound(self) -> bool:
        """Raises for some kinds of damage, and is False for the others."""
        features, support, known = len(WEIGHTS), len(self.weights), len(self.shifts)
        shapes = (
            *[(features,)] * 3,
            *((support, features), (support,), PERCENTILES.shape, PERCENTILES.shape, (2,)),
            *((known, CAMERA_MEASURES), (known,)),
        )
        arrays = [getattr(self, one.name) for one in fields(self)[1:]]
        return (
            tuple(one.shape for one in arrays) == shapes
            and all(np.isfinite(one).all() for one in arrays)
            and bool(np.isfinite(self.scores(self.mean[None])).all())
            and 0 < self.prevalence < 1
            and {"description", "any_camera"} <= self.about.keys()
        )

    def to_bytes(self) -> bytes:
        arrays = {one.name: getattr(self, one.name) for one in fields(self)[1:]}
        return pack(arrays, self.about, "glaucoma model", FORMAT_VERSION)

    def save(self, file: Path) -> None:
        write_whole(file, self.to_bytes())

    def __str__(self) -> str:
        return f"{self.about['description']} For research use, not a diagnosis."

    @property
    def threshold(self) -> float:
        return float(self.controls[round(100 * SPECIFICITY)])

    @property
    def prevalence(self) -> float:
        return float(self.about["prevalence"])

    def scores(self, features: np.ndarray) -> np.ndarray:
        x = Scaler(self.mean, self.spread, self.feature_weights)(features)
        return rbf(x, self.support, self.about["gamma"]) @ self.weights + self.about["intercept"]

    def _shift(self, camera: np.ndarray) -> float | None:
        """The correction for a known camera. A clinic's own calibration comes first."""
        near = self.shifts[np.linalg.norm(self.cameras - camera, axis=1) < _FAMILIAR_WITHIN]
        for shift, count in Counter(near[::-1].tolist()).items():
            if count >= _NEIGHBOURS:
                return float(shift)
        return 0.0 if self.about["any_camera"] else None

    def assess(self, examination: Examination) -> Finding:
        if examination.features is None or examination.camera is None:
            return Finding(examination.problem)
        score = float(self.scores(examination.features[None])[0])
        shift = self._shift(examination.camera)
        if examination.problem or shift is None:
            return Finding(examination.problem or UNFAMILIAR, examination.outlines, score)
        level = score + shift
        odds = np.exp(self.evidence @ (level, 1)) * self.prevalence / (1 - self.prevalence)
        return Finding(
            "",
            examination.outlines,
            score,
            float(odds / (1 + odds)),
            bool(level > self.threshold),
            float(np.interp(level, self.controls, PERCENTILES)),
            float(np.interp(level, self.cases, PERCENTILES)),
            level,
        )

    def calibrated(self, healthy: Sequence[Examination]) -> "GlaucomaModel":
        """A copy that knows a clinic's camera: 85% of these healthy eyes fall below its threshold."""
        usable = [one for one in healthy if not one.problem]
        if len(usable) < LEAST_HEALTHY_EYES:
            raise InputError(
                f"calibration needs {LEAST_HEALTHY_EYES} healthy eyes with a gradable disc, "
                f"and {len(usable)} of these {len(healthy)} have one"
            )
        scores = self.scores(np.array([one.features for one in usable]))
        cameras = np.array([one.camera for one in usable])
        framing = np.abs(cameras - np.median(cameras, axis=0))[:, :3].max(axis=1)
        if np.mean(framing > _FAMILIAR_WITHIN) > 0.1:
            raise InputError(
                "these photographs come from several cameras. Calibrate one at a time."
            )
        shift = self.threshold - screening_threshold(scores)
        note = f" Calibrated on {len(usable)} healthy eyes from one camera."
        return replace(
            self,
            about=self.about | {"description": self.about["description"] + note},
            cameras=np.r_[self.cameras, cameras.round(1)],
            shifts=np.r_[self.shifts, np.full(len(usable), shift)],
        )
