"""A trained glaucoma model: its file, its risk and its calibration."""

import hashlib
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
from drusenstudio.fundus.outlines import Outlines
from drusenstudio.glaucoma import check_prevalence
from drusenstudio.glaucoma.features import FORMAT_1_FEATURES, SIZES, Examination
from drusenstudio.glaucoma.kernels import Scaler, rbf

SHIPPED = RESOURCES / "glaucoma.npz"
FORMAT_VERSION = 2
SPECIFICITY = 0.85

LEAST_HEALTHY_EYES = 30
PERCENTILES = np.linspace(0, 100, 101)

_NEIGHBOURS, _SAME_CAMERA_WITHIN = 3, 1.5
_INTERVAL_SD = 1.96
_FIRST_SHIPPED = "d7f53ba9af97b4be"  # the digest of its weights, which calibration left alone


def screening_threshold(healthy_scores: np.ndarray) -> float:
    """The score that 85% of these healthy eyes stay below."""
    return float(np.quantile(healthy_scores, SPECIFICITY))


@dataclass(frozen=True)
class Finding:
    """A model's answer for one photograph.

    `withheld` says why `risk` is None. `score` and `outlines` are given whenever a disc was found.
    `risk_low` and `risk_high` bound the risk's interval, which a model of format 1 does not give.
    """

    withheld: str = ""
    outlines: Outlines | None = None
    score: float | None = None
    risk: float | None = None
    above_threshold: bool | None = None
    control_percentile: float | None = None
    case_percentile: float | None = None
    level: float = math.nan  # the score after the camera's calibration
    risk_low: float | None = None
    risk_high: float | None = None
    calibrated: bool | None = None

    @property
    def vertical_cdr(self) -> float | None:
        """The vertical cup-to-disc ratio, or None if the disc cannot be graded."""
        return self.outlines.vertical_cdr if self.outlines and not self.withheld else None


@dataclass(frozen=True, eq=False)
class GlaucomaModel:
    """Turns a disc's features into a glaucoma risk. It holds no genotype or subject id.

    `controls` and `cases` are held-out scores at PERCENTILES. `evidence` is the slope and intercept
    of their log likelihood ratio, and `doubt` the covariance of those two. Each row of `cameras`
    describes a photograph from a calibration, and its entry in `shifts` brings that camera's scores
    to the model's.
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
    doubt: np.ndarray
    cameras: np.ndarray
    shifts: np.ndarray

    @classmethod
    def load(cls, file: Path = SHIPPED) -> "GlaucomaModel":
        """Read a model file, by default the shipped one. Raises InputError for a bad file."""
        return read_archive(file, cls.from_bytes)

    @classmethod
    def from_bytes(cls, stored: bytes) -> "GlaucomaModel":
        """Read a model of any format. Raises ValueError if it is damaged or too new."""
        arrays, about = unpack(stored, "glaucoma model", FORMAT_VERSION)
        if "features" not in about:
            arrays["doubt"] = np.zeros((2, 2))
        elif str(about["features"]) not in SIZES:
            raise ValueError(
                f"this glaucoma model needs the features {about['features']!r}. "
                "Update DrusenStudio to use it."
            )
        try:
            model = cls(about, **arrays)
            sound = model._is_sound()
        except (TypeError, KeyError, IndexError, ValueError):
            sound = False
        if not sound:
            raise ValueError("the glaucoma model is damaged")
        return model

    def _is_sound(self) -> bool:
        """Whether the arrays fit together and give a finite score. Some damage raises instead."""
        features, camera_measures = SIZES[self.feature_set]
        support, known = len(self.weights), len(self.shifts)
        shapes = {
            "mean": (features,),
            "spread": (features,),
            "feature_weights": (features,),
            "support": (support, features),
            "weights": (support,),
            "controls": PERCENTILES.shape,
            "cases": PERCENTILES.shape,
            "evidence": (2,),
            "doubt": (2, 2),
            "cameras": (known, camera_measures),
            "shifts": (known,),
        }
        arrays = self._arrays()
        return (
            {name: one.shape for name, one in arrays.items()} == shapes
            and all(np.isfinite(one).all() for one in arrays.values())
            and bool(np.isfinite(self.scores(self.mean[None])).all())
            and bool(np.linalg.eigvalsh(self.doubt).min() >= 0)
            and 0 < self.prevalence < 1
            and "description" in self.about
        )

    def _arrays(self) -> dict[str, np.ndarray]:
        return {one.name: getattr(self, one.name) for one in fields(self) if one.name != "about"}

    def to_bytes(self) -> bytes:
        """The content of the model's file, in the present format."""
        about = self.about | {"features": self.feature_set}
        return pack(self._arrays(), about, "glaucoma model", FORMAT_VERSION)

    def save(self, file: Path) -> None:
        write_whole(file, self.to_bytes())

    def __str__(self) -> str:
        return f"{self.about['description']} For research use, not a diagnosis."

    @property
    def feature_set(self) -> str:
        """The name of the features that it must be given. Format 1 had one set, and no name."""
        return str(self.about.get("features", FORMAT_1_FEATURES))

    @property
    def is_first_shipped(self) -> bool:
        """Whether it is the first release's shipped model, calibrated or not, as that stored it."""
        digest = hashlib.sha256(self.weights.tobytes()).hexdigest()
        return "features" not in self.about and digest.startswith(_FIRST_SHIPPED)

    @property
    def threshold(self) -> float:
        """The score above which an eye is referred."""
        return float(self.controls[round(100 * SPECIFICITY)])

    @property
    def prevalence(self) -> float:
        """The share with glaucoma in the population that the risks are for."""
        return float(self.about["prevalence"])

    def at_prevalence(self, prevalence: float) -> "GlaucomaModel":
        """A copy for a population in which this share has glaucoma. Only its risks differ."""
        return replace(self, about=self.about | {"prevalence": check_prevalence(prevalence)})

    def scores(self, features: np.ndarray) -> np.ndarray:
        """The machine's score for each row of features, before any camera's calibration."""
        x = Scaler(self.mean, self.spread, self.feature_weights)(features)
        return rbf(x, self.support, self.about["gamma"]) @ self.weights + self.about["intercept"]

    def _shift(self, camera: np.ndarray) -> float:
        """What the newest calibration of this camera adds to a score, or 0 if it has had none."""
        near = self.shifts[np.linalg.norm(self.cameras - camera, axis=1) < _SAME_CAMERA_WITHIN]
        counts = Counter(near[::-1].tolist())
        return next((shift for shift, count in counts.items() if count >= _NEIGHBOURS), 0.0)

    def _risk(self, level: float, deviations: float = 0.0) -> float:
        """The risk at a calibrated score, with its log odds moved by some standard deviations."""
        point = np.array([level, 1])
        log_ratio = self.evidence @ point + deviations * np.sqrt(point @ self.doubt @ point)
        odds = np.exp(log_ratio) * self.prevalence / (1 - self.prevalence)
        return float(odds / (1 + odds))

    def assess(self, examination: Examination) -> Finding:
        """The finding for an examination that was made with this model's `feature_set`."""
        if examination.features is None or examination.camera is None:
            return Finding(examination.problem)
        score = float(self.scores(examination.features[None])[0])
        if examination.problem:
            return Finding(examination.problem, examination.outlines, score)
        shift = self._shift(examination.camera)
        level, has_interval = score + shift, self.doubt.any()
        return Finding(
            outlines=examination.outlines,
            score=score,
            risk=self._risk(level),
            above_threshold=bool(level > self.threshold),
            control_percentile=float(np.interp(level, self.controls, PERCENTILES)),
            case_percentile=float(np.interp(level, self.cases, PERCENTILES)),
            level=level,
            risk_low=self._risk(level, -_INTERVAL_SD) if has_interval else None,
            risk_high=self._risk(level, _INTERVAL_SD) if has_interval else None,
            calibrated=shift != 0,
        )

    def calibrated(self, healthy: Sequence[Examination]) -> "GlaucomaModel":
        """A copy that knows a clinic's camera: 85% of these healthy eyes fall below its threshold.

        Copies of one picture count once.
        """
        gradable = [one for one in healthy if not one.problem]
        by_features = {np.asarray(one.features).tobytes(): one for one in gradable}
        usable = list(by_features.values())
        if len(usable) < LEAST_HEALTHY_EYES:
            copies = len(gradable) - len(usable)
            raise InputError(
                f"calibration needs {LEAST_HEALTHY_EYES} healthy eyes with a gradable disc, "
                f"and these {len(healthy)} give {len(usable)}"
                + (f", since {copies} are copies of another" if copies else "")
            )
        scores = self.scores(np.array([one.features for one in usable]))
        cameras = np.array([one.camera for one in usable])
        framing = np.abs(cameras - np.median(cameras, axis=0))[:, :3].max(axis=1)
        if np.mean(framing > _SAME_CAMERA_WITHIN) > 0.1:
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
