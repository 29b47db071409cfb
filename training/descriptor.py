"""Trains `resources/descriptor-2.onnx`, a small network that imitates DINOv2 on fundus photographs.

    python -m training.descriptor DATA

It reads no mask. The even-numbered photographs of `lesions` are left out, so
that the benchmarks have photographs which no network has seen.
"""

import argparse
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from drusenstudio.bundled import RESOURCES
from training import unet
from training.distilling import PATCH_PX, VIEW_PX, Teacher, View, make_view

CHANNELS = 96
_CROP_PX, _CROP_PATCHES = 256, 17
_TARGET_CHANNELS = 160
_ALSO_IN_LESIONS = ("idrid_088.jpg", "idrid_089.jpg", "idrid_091.jpg")


class Descriptor(nn.Module):
    """Gives CHANNELS values for every 8 by 8 pixels."""

    def __init__(self) -> None:
        super().__init__()
        layer = unet.layer
        self.fine = nn.Sequential(
            *(layer(6, 16, size=4, stride=2), layer(16, 32, size=4, stride=2), layer(32, 32)),
            *(layer(32, 64, size=4, stride=2), layer(64, 64)),
        )
        self.middle = nn.Sequential(layer(64, 96, size=4, stride=2), layer(96, 96))
        self.coarse = nn.Sequential(
            layer(96, 96, size=4, stride=2), layer(96, 96), layer(96, 96), nn.Upsample(None, 2)
        )
        self.up = nn.Sequential(layer(96, 96), layer(96, 64, size=1), nn.Upsample(None, 2))
        self.head = nn.Sequential(
            layer(64, 96), layer(96, 192, size=1), nn.Conv2d(192, CHANNELS, 1)
        )

    def forward(self, x: Tensor) -> Tensor:
        fine = self.fine(x)
        middle = self.middle(fine)
        return self.head(fine + self.up(middle + self.coarse(middle)))


def files(data: Path) -> list[tuple[Path, bool]]:
    """Each photograph, once for each view of it, and whether to plant drusen on that view."""

    def below(folder: str) -> list[Path]:
        return sorted((data / folder).iterdir())

    diabetic = [file for file in below("landmarks/images") if file.name not in _ALSO_IN_LESIONS]
    others = below("glaucoma/grape/images")[::2] + below("glaucoma/hrf/images")
    others += below("glaucoma/hygd/images")[::20] + below("plain")[::2]
    as_they_are = diabetic * 2 + below("lesions/images")[::2] * 4
    return [(file, False) for file in as_they_are] + [
        (file, number % 2 == 0) for number, file in enumerate(others)
    ]


def weigh(views: list[View]) -> list[np.ndarray]:
    """Reduce the tokens in place to their main components, and return each patch's weight.

    Nearly all of a retina is plain. Unusual patches weigh more, or no lesion would be learnt.
    """
    tokens = np.concatenate([view.tokens[view.inside][::8] for view in views]).astype(np.float32)
    mean = tokens.mean(axis=0)
    variances, axes = np.linalg.eigh(np.cov(tokens.T))
    variances, axes = variances[-_TARGET_CHANNELS:], axes[:, -_TARGET_CHANNELS:]
    weights = []
    for view in views:
        white = (view.tokens - mean) @ (axes / np.sqrt(variances)).astype(np.float32)
        weights.append(np.minimum((white**2).mean(axis=2), 3) ** 2.5 * view.inside)
        view.tokens = (white * (variances / variances.mean()) ** 0.25).astype(np.float16)
    return [one.astype(np.float32) for one in weights]


def draw(views: list[View], weights: list[np.ndarray], rng: np.random.Generator) -> unet.Example:
    """A crop, its patches' tokens and weights, and where in the crop each patch's centre lies."""
    number = rng.integers(len(views))
    view, weight = views[number], weights[number]
    chances = weight.astype(float).ravel() ** 1.5
    around = np.unravel_index(rng.choice(weight.size, p=chances / chances.sum()), weight.shape)
    first = np.clip(
        around - rng.integers(2, _CROP_PATCHES - 2, 2), 1, len(weight) - 1 - _CROP_PATCHES
    )
    corner = np.minimum(first * PATCH_PX - rng.integers(2, 15, 2), VIEW_PX - _CROP_PX)
    patches = tuple(slice(start, start + _CROP_PATCHES) for start in first)
    pixels = tuple(slice(start, start + _CROP_PX) for start in corner)
    centres = (np.mgrid[patches].transpose(1, 2, 0) + 0.5) * PATCH_PX - corner
    return (
        (view.inputs[int(rng.random() < 0.35)][pixels] / np.float32(32)).transpose(2, 0, 1),
        view.tokens[patches],
        weight[patches],
        (centres[..., ::-1] * 2 / _CROP_PX - 1).astype(np.float32),
    )


def loss(
    widen: nn.Module, outputs: Tensor, tokens: Tensor, weights: Tensor, centres: Tensor
) -> Tensor:
    at_patches = functional.grid_sample(outputs, centres, align_corners=False)
    errors = (widen(at_patches.permute(0, 2, 3, 1)) - tokens).square().mean(dim=3)
    return (errors * weights).sum() / weights.sum()


@torch.no_grad()
def whiten(model: Descriptor, views: list[View], weights: list[np.ndarray]) -> None:
    """Fold a turn and a scale into the last layer, so that its outputs are uncorrelated."""
    rng, found, masses = np.random.default_rng(1), [], []
    for _ in range(600):
        planes, _, weight, centres = map(torch.tensor, draw(views, weights, rng))
        outputs = functional.grid_sample(model(planes[None]), centres[None], align_corners=False)
        found.append(outputs[0].flatten(1).T.numpy())
        masses.append(weight.ravel().numpy())
    outputs, mass = np.concatenate(found), np.concatenate(masses)
    variances, axes = np.linalg.eigh(np.cov(outputs.T, aweights=mass))
    turn = torch.tensor((axes / np.sqrt(variances)).T[::-1].astype(np.float32))
    last = model.head[-1]
    last.bias.copy_(turn @ (last.bias - torch.tensor(np.average(outputs, 0, mass))))
    last.weight.copy_((turn @ last.weight.flatten(1))[..., None, None])


def train(views: list[View], steps: int, out: Path) -> None:
    weights = weigh(views)
    torch.manual_seed(0)
    model = Descriptor()
    model.widen = nn.Linear(CHANNELS, _TARGET_CHANNELS)  # only for training
    unet.fit(model, partial(draw, views, weights), partial(loss, model.widen), steps, batch=8)
    whiten(model, views, weights)
    unet.export(model, 6, out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--steps", type=int, default=16000)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    teacher, rng = Teacher(), np.random.default_rng(0)
    views = [make_view(file, plant, teacher, rng) for file, plant in files(arguments.data)]
    train(views, arguments.steps, RESOURCES / "descriptor-2.onnx")


if __name__ == "__main__":
    main()
