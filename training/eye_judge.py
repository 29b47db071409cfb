"""Trains `resources/eye-judge-2.npz`, which gives a second opinion on a whole eye.

    python -m training.eye_judge DATA

Its drusen are simulated, but for those of four model-labelled photographs. Its reflexes, choroid
and exudates are real, and its myopic atrophy and laser scars are simulated.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from drusenstudio.learning.eye_judge import LONE_COVER, NEIGHBOURHOOD_CELLS, WEIGHTS
from drusenstudio.learning.features import marked_cells, outline
from training import scenes, whole_eyes

_CELLS_KEPT, _CELLS_A_STEP, _EYES_A_STEP = 384, 96, 16
_HIDDEN, _TRAITS = 48, 12
_STEPS, _DRUSEN_SHARE, _REAL_LESIONS_WEIGHT = 2000, 0.55, 3
# For each member: the noise on each cell, on all the cells of an eye alike, and on its overall look.
# It keeps the network from leaning on the small tells of whatever was simulated.
_NOISES = (1.0, 0.5, 1.0), (1.1, 0.8, 1.5)


@dataclass(frozen=True, eq=False)
class Eye:
    """Marked cells of one scene, drawn in proportion to their cover, with the truth of each."""

    inputs: np.ndarray
    places: np.ndarray
    truth: np.ndarray
    total_cover: float
    overall: np.ndarray
    has_real_lesions: bool


def sample_eye(scene: scenes.Scene, source: scenes.Source, rng: np.random.Generator) -> Eye | None:
    """None for a scene in which the outliner marks nothing."""
    marked = scene.retina.get(marked_cells)
    if not len(marked.cover):
        return None
    total = float(marked.cover.sum())
    drawn = rng.choice(len(marked.cover), _CELLS_KEPT, p=marked.cover / total)
    outlined, cells = scene.retina.get(outline) > -1, tuple(marked.places[drawn].T)
    false, true = (
        cv2.resize(
            (outlined & (scene.truth[::2, ::2] == truth)).astype(np.float32),
            marked.shape[::-1],
            interpolation=cv2.INTER_AREA,
        )[cells]
        for truth in (scenes.NOT_DRUSEN, scenes.DRUSEN)
    )
    truth = np.where(true > false, scenes.DRUSEN, scenes.NOT_DRUSEN)
    truth[np.maximum(true, false) < 0.05] = scenes.UNKNOWN
    inputs = marked.inputs[drawn].astype(np.float16)
    return Eye(inputs, marked.places[drawn], truth, total, marked.overall, not source.is_bare)


class EyeJudge(nn.Module):
    """`drusenstudio.learning.eye_judge` runs the same layers, but for `alone`."""

    def __init__(self, inputs: int, overall: int) -> None:
        super().__init__()
        self.look, self.traits = nn.Linear(inputs, _HIDDEN), nn.Linear(_HIDDEN, _TRAITS)
        self.alone, self.eye = nn.Linear(_HIDDEN, 1), nn.Linear(overall, _TRAITS)
        self.weigh, self.verdict = nn.Linear(4 * _TRAITS, 32), nn.Linear(32, 1)

    def forward(self, inputs: Tensor, places: Tensor, cover: Tensor, overall: Tensor) -> Tensor:
        """Log-odds (eyes, cells, 2): in company, and of each cell by itself.

        `cover` (eyes, 1, 1) is how many marked cells each of these stands for.
        """
        hidden = self.look(inputs).relu()
        own = self.traits(hidden)
        nearness = cover * torch.exp(
            -((torch.cdist(places, places) / NEIGHBOURHOOD_CELLS) ** 2) / 2
        )
        near = nearness @ own / (nearness.sum(2, keepdim=True) + LONE_COVER)
        everywhere = (cover * own).sum(1, keepdim=True) / (cover * own.shape[1] + LONE_COVER)
        evidence = torch.broadcast_tensors(own, near, everywhere, self.eye(overall)[:, None])
        verdict = self.verdict(self.weigh(torch.cat(evidence, 2)).relu())
        return torch.cat([verdict, self.alone(hidden)], 2)


def _weights(eyes: list[Eye]) -> np.ndarray:
    """Each cell's share of the loss. An eye with many marks counts by the root of their number."""
    truth = np.array([eye.truth for eye in eyes])
    covers = np.array([eye.total_cover / _CELLS_KEPT for eye in eyes])[:, None]
    gains = np.array([_REAL_LESIONS_WEIGHT if eye.has_real_lesions else 1 for eye in eyes])[:, None]
    weights = np.zeros(truth.shape)
    for kind, share in ((scenes.DRUSEN, _DRUSEN_SHARE), (scenes.NOT_DRUSEN, 1 - _DRUSEN_SHARE)):
        cover = covers * (truth == kind)
        own = gains * cover / np.sqrt(cover.sum(axis=1, keepdims=True) + 15)
        weights += share * own / own.sum()
    return weights


def _train_member(eyes: list[Eye], seed: int) -> EyeJudge:
    inputs, places, truth, total_cover, overall = (
        torch.tensor(np.array([getattr(eye, name) for eye in eyes]))
        for name in ("inputs", "places", "truth", "total_cover", "overall")
    )
    weights, rng = _weights(eyes), np.random.default_rng(seed)
    chances, (cell_noise, eye_noise, overall_noise) = weights.sum(axis=1), _NOISES[seed]
    torch.manual_seed(seed)
    model = EyeJudge(inputs.shape[2], overall.shape[1])
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, _STEPS, pct_start=0.1)
    for _ in range(_STEPS):
        chosen = rng.choice(len(eyes), _EYES_A_STEP, p=chances / chances.sum())
        first = rng.integers(_CELLS_KEPT - _CELLS_A_STEP)
        batch = chosen, slice(first, first + _CELLS_A_STEP)
        seen, look = inputs[batch].float(), overall[chosen].float()
        found = model(
            seen + cell_noise * torch.randn_like(seen) + eye_noise * torch.randn_like(seen[:, :1]),
            places[batch].float(),
            total_cover[chosen, None, None].float() / _CELLS_A_STEP,
            look + overall_noise * torch.randn_like(look),
        )
        wanted = (truth[batch] == scenes.DRUSEN)[..., None].expand_as(found).float()
        errors = functional.binary_cross_entropy_with_logits(found, wanted, reduction="none")
        shares = torch.tensor(weights[batch] / chances[chosen, None])
        optimiser.zero_grad()
        (errors @ torch.tensor([1, 0.5]) * shares).sum().backward()
        optimiser.step()
        schedule.step()
    return model


def train(eyes: list[Eye]) -> None:
    """Fit the members, and write their layers."""
    members = [_train_member(eyes, seed).state_dict() for seed in range(len(_NOISES))]
    names = [name for name in members[0] if not name.startswith("alone")]
    np.savez(WEIGHTS, **{name: np.stack([one[name] for one in members]) for name in names})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    sources, rng = whole_eyes.sources(parser.parse_args().data), np.random.default_rng(0)
    eyes = [
        sample_eye(scenes.make_scene(source, plant, rng), source, rng)
        for plant in (whole_eyes.plant_drusen, whole_eyes.plant_other_disease) * 2
        for source in sources
    ]
    train([eye for eye in eyes if eye])


if __name__ == "__main__":
    main()
