"""Asks DINOv2 to describe fundus photographs, as the lesson for the small descriptor network."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from transformers import AutoModel

from drusenstudio.fundus.field import read_fundus
from drusenstudio.fundus.illumination import level, relative_colour
from drusenstudio.fundus.network import network_input
from training import cameras, planting

PATCH_PX = 14
VIEW_PX = 1092
_TILE_PX = 364
_BLOCKS = 6
_TOKEN_WIDTH = 384
_IMAGENET_MEAN, _IMAGENET_SPREAD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])
_STANDARD_COLOUR, _STANDARD_CONTRAST = np.array([[0.6, 0.35, 0.18], [0.55, 0.45, 0.35]])


@dataclass
class View:
    """One retina, turned and scaled, with DINOv2's description of each 14 px patch.

    `inputs` holds the network's input as two cameras would give it, in steps of 1/32.
    """

    inputs: np.ndarray  # int8 (2, rows, cols, 6)
    tokens: np.ndarray  # float16 (rows / 14, cols / 14, channels)
    inside: np.ndarray  # bool, for each patch


class Teacher:
    """The first blocks of DINOv2-small (Oquab et al. 2023, Apache-2.0)."""

    def __init__(self) -> None:
        self._model = AutoModel.from_pretrained("facebook/dinov2-small").eval().bfloat16()

    @torch.no_grad()
    def describe(self, picture: np.ndarray, inside: np.ndarray) -> np.ndarray:
        """The tokens of a square view, after its camera's colour is taken out."""
        contrast = relative_colour(picture, inside).transpose(1, 2, 0)
        standard = (contrast * _STANDARD_CONTRAST + _STANDARD_COLOUR) * inside[..., None]
        planes = torch.tensor((standard - _IMAGENET_MEAN) / _IMAGENET_SPREAD).bfloat16()
        across, side = VIEW_PX // _TILE_PX, _TILE_PX // PATCH_PX
        tiles = planes.reshape(across, _TILE_PX, across, _TILE_PX, 3).permute(0, 2, 4, 1, 3)
        hidden = self._model.embeddings(tiles.flatten(0, 1))
        for block in self._model.encoder.layer[:_BLOCKS]:
            hidden = block(hidden)
        tokens = torch.nn.functional.layer_norm(hidden[:, 1:].float(), (_TOKEN_WIDTH,))
        grid = tokens.reshape(across, across, side, side, -1).permute(0, 2, 1, 3, 4)
        return grid.reshape(across * side, across * side, -1).half().numpy()


def make_view(file: Path, plant: bool, teacher: Teacher, rng: np.random.Generator) -> View:
    """With `plant`, simulated drusen are added first, since the open sets show few real ones."""
    photo, field = read_fundus(file)
    centre = np.array(field.working_shape) / 2 + rng.normal(0, 30, 2)
    move = cameras.view(rng, centre, planting.log_uniform(rng, 0.9, 1.35), VIEW_PX, 180)
    size = VIEW_PX, VIEW_PX
    picture = cv2.warpAffine(field.to_working(photo), move, size).astype(np.float32)
    inside = cv2.warpAffine(field.working_mask() * np.uint8(255), move, size) == 255
    for top, left in rng.integers(VIEW_PX - 320, size=(6 * plant, 2)):
        box = np.s_[top : top + 320, left : left + 320]
        kinds = [planting.KINDS[rng.integers(len(planting.KINDS))]]
        planting.plant_drusen(rng, picture[box], inside[box], 0.05, kinds)
    plain = cv2.convertScaleAbs(picture)
    inputs = [
        np.dstack(
            [*network_input(level(taken, inside), inside)[:3], *2 * relative_colour(taken, inside)]
        )
        for taken in (plain, cameras.photograph(rng, picture, inside, 1.0))
    ]
    return View(
        np.rint(np.multiply(inputs, 32)).clip(-127, 127).astype(np.int8),
        teacher.describe(plain, inside),
        inside[PATCH_PX // 2 :: PATCH_PX, PATCH_PX // 2 :: PATCH_PX],
    )
