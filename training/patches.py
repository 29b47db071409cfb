"""Trains `resources/patches-2.onnx`, which tells dark and pale patches from a retina's own anatomy.

    python -m training.patches DATA

The patches are simulated, of any size, shape and tint, and it reads no lesion mask. Its two outputs
are planes for the learner, which decides from a grader's strokes which patches are which lesion.
"""

import argparse
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import onnx
import torch
from torch import nn
from torch.nn import functional

from drusenstudio.bundled import RESOURCES
from drusenstudio.fundus.illumination import level
from drusenstudio.fundus.network import network_input
from training import cameras, planting, scenes, starter, unet
from training.planting import Kind, Rng

SIZE = 192
_SPOTS = Kind((1.5, 6), (1.0, 6), (0.15, 0.45), (0.002, 0.08), 0.35)
_BLOTS = Kind((4, 16), (0.7, 5), (0.08, 0.35), (0.01, 0.2), 0.5)
_SHEETS = Kind((12, 45), (0.8, 6), (0.03, 0.25), (0.05, 0.4), 0.5)


def _patches(rng: Rng, allowed: np.ndarray, chances: list[float]) -> tuple[np.ndarray, np.ndarray]:
    """The contrast and the mask of some patches, drawn out in one direction and frayed."""
    kind = (_SPOTS, _BLOTS, _SHEETS)[rng.choice(3, p=chances)]
    amount, mask = planting.scatter(rng, np.ones_like(allowed), kind)
    angle, stretch = rng.uniform(0, np.pi), 1 - 1 / planting.log_uniform(rng, 1, 2.5)
    along = np.array([np.sin(angle), np.cos(angle)], np.float32)
    places = np.indices(allowed.shape, np.float32)
    places -= along[:, None, None] * np.tensordot(along, places - SIZE / 2, 1) * np.float32(stretch)
    fraying = rng.uniform(0, 0.25) * kind.radius_px[0] + 0.3
    for axis in places:
        axis += planting.smooth_noise(rng, allowed.shape, 3 * fraying + 3) * fraying
    amount, cover = (
        cv2.remap(one, places[1], places[0], cv2.INTER_LINEAR) * allowed
        for one in (amount, mask.astype(np.float32))
    )
    return amount, cover > 0.5


def draw(retinas: list[starter.Retina], rng: Rng) -> unet.Example:
    """A network input; the masks of the dark and of the pale patches; and the pixels to score."""
    while True:
        retina = retinas[rng.integers(len(retinas))]
        centre = rng.uniform(0.05, 0.95, 2) * retina.regions.shape
        if rng.random() < 0.12:
            centre = retina.disc + rng.normal(0, 45, 2)
        view = cameras.view(rng, centre, planting.log_uniform(rng, 0.85, 1.4), SIZE, 180)
        regions = cv2.warpAffine(retina.regions, view, (SIZE, SIZE), flags=cv2.INTER_NEAREST)
        if (inside := (regions & starter.INSIDE) > 0).mean() > 0.4:
            break
    picture = cv2.warpAffine(retina.picture, view, (SIZE, SIZE)).astype(np.float32)
    off_disc = inside & ((regions & starter.DISC) == 0)
    dark, pale = np.zeros((2, SIZE, SIZE), bool)
    if rng.random() < 0.25:  # the gaps between small bright deposits are no dark patches
        kinds = [rng.choice([planting.HARD, planting.CALCIFIED, planting.CALCIFIED])]
        planting.plant_drusen(rng, picture, off_disc, retina.unit, kinds)
    if rng.random() < 0.35:
        amount, pale = _patches(rng, off_disc, [0, 0.6, 0.4])
        tint = rng.uniform(0.3, 1), 1, rng.uniform(0.2, 1.3)
        planting.brighten(picture, np.minimum(amount * retina.unit, 1.5), tint)
    for _ in range(rng.choice(3, p=[0.35, 0.4, 0.25])):
        amount, mask = _patches(rng, inside, [0.35, 0.45, 0.2])
        tint = planting.log_uniform(rng, 0.15, 1), 1, rng.uniform(0.2, 0.9)
        picture *= cv2.merge([np.exp(-amount * np.float32(retina.unit * x)) for x in tint])
        dark = dark | mask
    if rng.random() < 0.5:
        taken = cameras.photograph(rng, picture, inside, 1.2)
    else:
        taken = cv2.convertScaleAbs(picture)
    levelled = level(taken, inside) * np.float32(rng.uniform(0.7, 1.2))
    return network_input(levelled, inside), np.stack([dark, pale]), inside[None]


def loss(logits: torch.Tensor, targets: torch.Tensor, scored: torch.Tensor) -> torch.Tensor:
    targets, scored = (functional.avg_pool2d(one.float(), 2) for one in (targets, scored))
    found = logits.sigmoid() * scored
    dice = (2 * (found * targets).sum((2, 3)) + 10) / ((found + targets).sum((2, 3)) + 10)
    return 6 * functional.binary_cross_entropy_with_logits(logits, targets, scored) + (
        0.3 * (1 - dice.mean())
    )


def from_outliner() -> nn.Module:
    """A network that starts with the kernels of the starter model's outliner, which knows vessels."""
    graph = onnx.load(RESOURCES / "starter-1.onnx").graph
    stored = {
        x.name.removesuffix(".half"): onnx.numpy_helper.to_array(x) for x in graph.initializer
    }
    kernels = [stored[node.input[1]] for node in graph.node if node.op_type == "Conv"]
    model = unet.UNet(4, 2, (16, 24, 32, 48, 64))
    decoder = [x for pair in zip(model.narrow[::-1], model.up[::-1], strict=True) for x in pair]
    in_order = nn.Sequential(model.stem, *model.down, *decoder)
    convolutions = [one for one in in_order.modules() if isinstance(one, nn.Conv2d)]
    for convolution, kernel in zip(convolutions, kernels[:-1], strict=True):
        convolution.weight.data = torch.tensor(kernel * 0.08 / kernel.std()).float()
    nn.init.constant_(model.head.get_parameter("bias"), -3)
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--steps", type=int, default=5000)
    arguments = parser.parse_args()
    healthy = [x.file for x in scenes.sources(arguments.data) if x.is_bare]
    sharp = [file for file in healthy if file.parent.name == "plain"]
    loaded = {file: starter.load(file) for file in {*sharp, *healthy[::4]}}
    retinas = [loaded[file] for file in (*sharp * 2, *healthy[::4]) if loaded[file]]
    torch.manual_seed(0)
    model = from_outliner()
    unet.fit(model, partial(draw, retinas), loss, arguments.steps, batch=10)
    unet.export(model, 4, RESOURCES / "patches-2.onnx")


if __name__ == "__main__":
    main()
