"""The learners that the simulated grader teaches: DrusenStudio, its ablations, and the peers."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from bioimage_cpp import filters
from catboost import CatBoostClassifier
from PIL import Image
from sklearn.ensemble import RandomForestClassifier

from benchmarks.protocol import Case
from drusenstudio import Study
from drusenstudio.fundus.field import find_field
from drusenstudio.labels import BRUSHES, Mark
from drusenstudio.learning.clustering import most_similar
from drusenstudio.learning.features import compute_features
from drusenstudio.learning.knowledge import Model, Prediction
from drusenstudio.parallel import in_threads
from drusenstudio.study.learning import clusters, teaching
from drusenstudio.study.learning.samples import Samples

Strokes = list[tuple[np.ndarray, str]]


class Ours:
    """Goes through the public API, disk writes included."""

    def __init__(self, folder: Path, cases: list[Case]) -> None:
        self.study = Study.create(folder / "study")
        self.photos, self.feature_seconds = {}, []
        for case in cases:
            Image.fromarray(case.pixels).save(folder / f"{case.name}.png", compress_level=1)
            self.photos[case] = self.study.add_photo(folder / f"{case.name}.png")
        self.study.learning.regroup()

    def open(self, case: Case) -> np.ndarray:
        return self.study.predict(self.photos[case]) > 0.5

    def correct(self, case: Case, strokes: Strokes) -> np.ndarray:
        for region, brush in strokes:
            self.study.paint(self.photos[case], region, brush)
        self.study.retrain()
        return self.open(case)

    def snapshot(self) -> dict[Case, Model]:
        return {case: self.study.learning.model_of(photo) for case, photo in self.photos.items()}

    def answers(self, case: Case, snapshots: list[Any]) -> list[np.ndarray]:
        """The masks that each snapshot gives, with no marks laid over them."""
        started = time.perf_counter()
        features = compute_features(case.pixels, find_field(case.pixels))
        self.feature_seconds.append(time.perf_counter() - started)
        return [Prediction.make(features, models[case]).mask() for models in snapshots]


def ablation(name: str) -> ExitStack:
    """Takes one part of the method out, for as long as the context lasts."""
    sources, alone = Samples.of, patch.object(Samples, "lenders", lambda *_: [])
    one_cluster = [
        patch.object(clusters, "cluster_to_join", most_similar),
        patch.object(clusters, "partition", lambda signatures: [np.arange(len(signatures))]),
        patch.object(teaching, "SPOILING_ERROR", np.inf),
    ]
    newest = patch.object(Samples, "of", lambda *given: sources(*given)[-1:])
    changes = {
        "DrusenStudio": [],
        "One global ensemble": one_cluster,
        "Clusters trained alone": [alone],
        "Newest photograph only": [*one_cluster, newest],
    }
    stack = ExitStack()
    for change in changes[name]:
        stack.enter_context(change)
    return stack


def ilastik_bank(pixels: np.ndarray) -> np.ndarray:
    """All of ilastik's filters at all of its scales, on each colour: (147, rows * cols)."""

    def at_scale(job: tuple[np.ndarray, float]) -> list[np.ndarray]:
        grey, sigma = job
        smooth = filters.gaussian_smoothing(grey, sigma)
        if sigma < 0.7:
            return [smooth]
        return [
            smooth,
            filters.laplacian_of_gaussian(grey, sigma),
            filters.gaussian_gradient_magnitude(grey, sigma),
            smooth - filters.gaussian_smoothing(grey, 0.66 * sigma),
            *np.moveaxis(filters.structure_tensor_eigenvalues(grey, sigma, sigma / 2), -1, 0),
            *np.moveaxis(filters.hessian_of_gaussian_eigenvalues(grey, sigma), -1, 0),
        ]

    colours = np.ascontiguousarray(np.moveaxis(pixels, -1, 0), np.float32)
    jobs = [(grey, sigma) for grey in colours for sigma in (0.3, 0.7, 1, 1.6, 3.5, 5, 10)]
    return np.array([plane for planes in in_threads(at_scale, jobs) for plane in planes]).reshape(
        147, -1
    )


def catboost() -> CatBoostClassifier:
    return CatBoostClassifier(iterations=100, depth=5, verbose=False, allow_writing_files=False)


def forest() -> RandomForestClassifier:
    return RandomForestClassifier(100, n_jobs=-1, random_state=0)


class Peer:
    """A recipe: the ilastik bank, cached, and a classifier refitted on all labels."""

    def __init__(self, classifier: Callable[[], Any]) -> None:
        self._classifier, self._model = classifier, None
        self._labelled: dict[Case, tuple[np.ndarray, np.ndarray]] = {}
        self.feature_seconds: list[float] = []

    def open(self, case: Case) -> np.ndarray:
        started = time.perf_counter()
        self._planes = ilastik_bank(case.pixels)
        self.feature_seconds.append(time.perf_counter() - started)
        self._marks = np.zeros(case.truth.shape, np.uint8)
        return self._mask(case, self._model)

    def correct(self, case: Case, strokes: Strokes) -> np.ndarray:
        for region, brush in strokes:
            self._marks[region] = BRUSHES[brush]
        painted = np.flatnonzero(self._marks)
        self._labelled[case] = self._planes[:, painted].T, self._marks.flat[painted] == Mark.LESION
        planes, labels = (
            np.concatenate(part) for part in zip(*self._labelled.values(), strict=True)
        )
        self._model = self._classifier().fit(planes, labels.astype(int))
        return np.where(
            self._marks > 0, self._marks == Mark.LESION.value, self._mask(case, self._model)
        )

    def snapshot(self) -> Any:
        return self._model

    def answers(self, case: Case, snapshots: list[Any]) -> list[np.ndarray]:
        self._model = None
        self.open(case)
        return [self._mask(case, model) for model in snapshots]

    def _mask(self, case: Case, model: Any) -> np.ndarray:
        if model is None:
            return np.zeros_like(case.truth)
        return (model.predict_proba(self._planes.T)[:, 1] > 0.5).reshape(
            case.truth.shape
        ) & case.inside
