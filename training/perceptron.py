"""Fits a network with one hidden layer to rows of features, for the judge and the disc's checks."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

_HIDDEN = 48


def fit(
    inputs: np.ndarray,
    true: np.ndarray,
    weights: np.ndarray,
    steps: int,
    noise: float,
    true_share: float = 0.5,
) -> nn.Module:
    """A network that gives the log-odds of `true` for each cell of a picture of such features.

    Noise on the inputs keeps it from leaning on the small tells of whatever was simulated.
    """
    shares = np.where(
        true, true_share / weights[true].sum(), (1 - true_share) / weights[~true].sum()
    )
    chances = (weights * shares).astype(float)
    batches = np.random.default_rng(0).choice(len(inputs), (steps, 256), p=chances / chances.sum())
    torch.manual_seed(0)
    first, second = nn.Linear(inputs.shape[1], _HIDDEN), nn.Linear(_HIDDEN, 1)
    model = nn.Sequential(first, nn.ReLU(), second)
    optimiser = torch.optim.AdamW(model.parameters(), 3e-3, weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, steps, pct_start=0.1)
    for batch in batches:
        planes = torch.tensor(inputs[batch]).float()
        found = model(planes + noise * torch.randn_like(planes))[:, 0]
        optimiser.zero_grad()
        functional.binary_cross_entropy_with_logits(
            found, torch.tensor(true[batch]).float()
        ).backward()
        optimiser.step()
        schedule.step()
    return nn.Sequential(_for_every_cell(first), nn.ReLU(), _for_every_cell(second))


def _for_every_cell(layer: nn.Linear) -> nn.Module:
    convolution = nn.Conv2d(layer.in_features, layer.out_features, 1)
    convolution.weight.data, convolution.bias.data = layer.weight[..., None, None], layer.bias
    return convolution
