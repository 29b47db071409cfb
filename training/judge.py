"""Trains `resources/judge-2.onnx`, the starter model's second stage.

    python -m training.judge DATA

It learns, for each 8 px cell that the outliner marks, whether the mark is a druse. The drusen are
simulated, but for those of four model-labelled photographs. What it learns to strike out is real,
but for laser scars and macular atrophy.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
from torch import nn

from drusenstudio.bundled import RESOURCES
from drusenstudio.learning.features import outline, seen_by_judges
from training import perceptron, scenes, unet
from training.scenes import Scene

Cells = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Float16 inputs (cells, channels), whether each cell is a druse, and its weight."""

_MOST_OF_A_CLASS = 250


def labelled_cells(scene: Scene, rng: np.random.Generator) -> Cells:
    """The cells that the outliner marks and whose truth is known."""
    outlined = scene.retina.get(outline)
    inputs = scene.retina.get(seen_by_judges)
    marked = (outlined > -1) & scene.retina.inside[::2, ::2]
    parts = []
    for truth in (scenes.NOT_DRUSEN, scenes.DRUSEN):
        pixels = (marked & (scene.truth[::2, ::2] == truth)).astype(np.float32)
        cover = cv2.resize(pixels, inputs.shape[:0:-1], interpolation=cv2.INTER_AREA).ravel()
        cells = np.flatnonzero(cover > 0.1)
        chosen = rng.choice(cells, min(len(cells), _MOST_OF_A_CLASS), replace=False)
        # A scene with many marks counts by the root of their number.
        weights = np.sqrt(cover[chosen]) * np.sqrt(len(cells) + 30) / max(len(chosen), 30)
        found = inputs.reshape(len(inputs), -1)[:, chosen].T.astype(np.float16)
        parts.append((found, np.full(len(chosen), truth == scenes.DRUSEN), weights))
    inputs, drusen, weights = map(np.concatenate, zip(*parts, strict=True))
    return inputs, drusen, weights


def gather(data: Path, seed: int) -> list[Cells]:
    """One scene of each source. An odd seed plants drusen on those that an even seed leaves bare."""
    rng = np.random.default_rng(seed)
    planters = scenes.plant_macular_drusen, scenes.plant_lookalikes
    return [
        labelled_cells(scenes.make_scene(one, planters[(n + seed) % 2], rng), rng)
        for n, one in enumerate(scenes.sources(data))
    ]


def train(cells: list[Cells]) -> nn.Module:
    inputs, drusen, weights = (np.concatenate(part) for part in zip(*cells, strict=True))
    return perceptron.fit(inputs, drusen, weights, steps=3000, noise=1.0, true_share=0.6)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    cells = [one for seed in range(4) for one in gather(parser.parse_args().data, seed)]
    unet.export(train(cells), cells[0][0].shape[1], RESOURCES / "judge-2.onnx")


if __name__ == "__main__":
    main()
