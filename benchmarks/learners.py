"""The learners that the simulated grader teaches: DrusenStudio, its ablations, and the peers."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np
from PIL import Image

from benchmarks.caching import arrival
from benchmarks.protocol import Case
from drusenstudio import Study
from drusenstudio.fundus.reading import pixel_digest
from drusenstudio.learning import boosting, probe
from drusenstudio.learning.features import FINE_PLANES
from drusenstudio.learning.knowledge import Model
from drusenstudio.parallel import in_threads

_PICTURES = TemporaryDirectory()


class Ours:
    """Goes through the public API, disk writes included, and teaches a lesion from nothing."""

    def __init__(self, study: Study) -> None:
        self.study, self.lesion = study, study.add_lesion("the task")

    def open(self, case: Case) -> np.ndarray:
        file = Path(_PICTURES.name, f"{pixel_digest(case.pixels)}.png")
        if not file.exists():
            Image.fromarray(case.pixels).save(file, compress_level=1)
        self.photo = self.study.add_photo(arrival(file))
        return self._found()

    def paint(self, region: np.ndarray, present: bool) -> None:
        brush = self.lesion if present else "background"
        self.study.paint(self.photo, region, brush, lesion=self.lesion)

    def retrain(self) -> np.ndarray:
        self.study.retrain()
        return self._found()

    def _found(self) -> np.ndarray:
        return self.study.predict(self.photo, self.lesion) > 0.5


def _probe_without(inputs: slice) -> AbstractContextManager[Any]:
    gains = probe._GAINS.copy()
    gains[inputs] = 0
    return patch.object(probe, "_GAINS", gains)


ABLATIONS: dict[str, Callable[[], AbstractContextManager[Any]]] = {
    "DrusenStudio": nullcontext,
    "Probe without descriptors": lambda: _probe_without(slice(len(FINE_PLANES), -1)),
    "Probe without the planes of patches": lambda: _probe_without(slice(1, 3)),
    "No trees": lambda: patch.object(boosting, "_RATE", 0.0),
    "No refining for the open photograph": lambda: patch.object(
        Model, "refined_by", lambda model, *_: model
    ),
}
"""Each takes one part of the method out, for as long as its context lasts."""


def ilastik_bank(pixels: np.ndarray) -> np.ndarray:
    """All of ilastik's filters at all of its scales, on each colour: (147, rows * cols)."""
    from bioimage_cpp import filters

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


class CatBoostRecipe:
    """The ilastik bank, cached for the open photograph, and CatBoost refitted on all labels."""

    def __init__(self) -> None:
        self._model: Any = None
        self._planes_painted: list[np.ndarray] = []
        self._labels: list[bool] = []

    def open(self, case: Case) -> np.ndarray:
        self._shape, self._planes = case.truth.shape, ilastik_bank(case.pixels).T
        return self._found()

    def paint(self, region: np.ndarray, present: bool) -> None:
        self._planes_painted.append(self._planes[region.ravel()])
        self._labels += [present] * np.count_nonzero(region)

    def retrain(self) -> np.ndarray:
        from catboost import CatBoostClassifier

        self._model = CatBoostClassifier(100, 0.1, 5, verbose=False, allow_writing_files=False)
        self._model.fit(np.concatenate(self._planes_painted), np.array(self._labels, int))
        return self._found()

    def _found(self) -> np.ndarray:
        if self._model is None:
            return np.zeros(self._shape, bool)
        return self._model.predict_proba(self._planes)[:, 1].reshape(self._shape) > 0.5
