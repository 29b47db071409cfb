"""The eye judge: a second opinion on the outliner's marks, from the eye as a whole.

Close up, myopic atrophy, laser scars and small exudates can all pass for drusen. The company that
they keep gives them away. This network weighs each mark together with its neighbours, with all the
eye's other marks, and with the look of the whole retina. `caution` decides how much say it has.
"""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from drusenstudio.bundled import RESOURCES

WEIGHTS = RESOURCES / "eye-judge-2.npz"
NEIGHBOURHOOD_CELLS = 10
"""The standard deviation of the Gaussian over which a mark's neighbours count."""
LONE_COVER = 1.2
"""Marks that cover fewer cells than this say little, so what is pooled from them shrinks to zero."""

TEXTURE_VALUES = 48
"""How many of the descriptors, the strongest, go into the description of a whole retina."""

_LEAST_COVER = 0.02
_FIRST_JUDGES_SHARE = 0.35


@dataclass(frozen=True, eq=False)
class Marked:
    """The cells that the outliner has marked in one picture, with a row for each.

    `places` are (row, col) in a grid of `shape`, and `cover` is the share of a cell that is marked.
    `overall` describes the whole retina, by the descriptors' means and then their log spreads.
    """

    shape: tuple[int, ...]
    places: np.ndarray
    cover: np.ndarray
    inputs: np.ndarray
    overall: np.ndarray

    @classmethod
    def find(cls, inputs: np.ndarray, cover: np.ndarray, inside: np.ndarray) -> "Marked":
        """Pick the marked cells from `inputs` (channels, rows, cols), which start with the descriptors.

        `inside` is the share of each cell that lies in the camera's field.
        """
        marked = (cover > _LEAST_COVER) & (inside > 0.5)
        retina = inputs[:TEXTURE_VALUES, inside >= inside.max() - 0.01]
        overall = 3 * np.r_[retina.mean(axis=1), np.log(retina.std(axis=1) + 1e-3) + 1 / 3]
        return cls(cover.shape, np.argwhere(marked), cover[marked], inputs[:, marked].T, overall)

    def mean(self, values: np.ndarray) -> np.ndarray:
        """The mean of `values` (marks, channels) over the whole eye, weighted by cover."""
        return self.cover @ values / (self.cover.sum() + LONE_COVER)

    def around(self, values: np.ndarray) -> np.ndarray:
        """The mean of `values` (marks, channels) around every second cell, weighted by cover."""
        coarse = [(side + 1) // 2 for side in self.shape]
        weighted = np.c_[values, np.ones(len(values), np.float32)] * self.cover[:, None]
        totals = np.zeros((*coarse, weighted.shape[1]), np.float32)
        np.add.at(totals, tuple(self.places.T // 2), weighted)
        sigma = NEIGHBOURHOOD_CELLS / 2
        totals *= 2 * np.pi * sigma**2  # so that the nearest marks count in full
        cv2.GaussianBlur(totals, (0, 0), sigma, dst=totals, borderType=cv2.BORDER_CONSTANT)
        return totals[..., :-1] / (totals[..., -1:] + LONE_COVER)


@cache
def _members() -> list[dict[str, np.ndarray]]:
    """The layers of each network whose verdicts are averaged. `training.eye_judge` defines them."""
    with np.load(WEIGHTS) as stored:
        stacked = dict(stored)
    return [
        dict(zip(stacked, arrays, strict=True)) for arrays in zip(*stacked.values(), strict=True)
    ]


def _member_verdicts(member: dict[str, np.ndarray], marked: Marked) -> np.ndarray:
    def layer(name: str, values: np.ndarray) -> np.ndarray:
        return values @ member[f"{name}.weight"].T + member[f"{name}.bias"]

    own = layer("traits", np.maximum(layer("look", marked.inputs), 0))
    near = marked.around(own)[tuple(marked.places.T // 2)]
    overall = layer("eye", marked.overall)
    evidence = np.hstack(np.broadcast_arrays(own, near, marked.mean(own), overall))
    return layer("verdict", np.maximum(layer("weigh", evidence), 0))


def judge_eye(marked: Marked, close_up: np.ndarray) -> np.ndarray:
    """The log-odds that the marks around each place are drusen, as a small float32 picture.

    `close_up` is the first judge's verdict on every cell, which has a share in the result. Half of
    each place's verdict is its neighbourhood's, and half is the whole eye's.
    """
    own = np.mean([_member_verdicts(one, marked) for one in _members()], axis=0).clip(-4, 4)
    first = close_up[tuple(marked.places.T)][:, None].clip(-4, 4)
    verdicts = own + _FIRST_JUDGES_SHARE * (first - own)
    return (marked.around(verdicts) + marked.mean(verdicts))[..., 0] / 2
