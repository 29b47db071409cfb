"""Writes the base set of samples that every retrain of drusen rehearses.

    python -m training.rehearsal DATA

Run it again whenever the features change.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np

from drusenstudio.learning.boosting import STARTER_MODEL
from drusenstudio.learning.rehearsal import BASE_SET
from drusenstudio.learning.samples import Kind, representative_pixels, samples_at
from training import scenes

_SCENE_STEP, _CORES, _PLAIN = 4, 10, 5
_SURE_VOTE = 0.5
_EVIDENCE_PX = 4000


def scene_samples(scene: scenes.Scene, rng: np.random.Generator) -> np.ndarray:
    """A few pixels from the middles of drusen that the starter finds, and a few far from any."""
    retina = scene.retina
    vote = STARTER_MODEL.vote(retina) * retina.inside
    found = (vote > 0).view(np.uint8)
    depth = cv2.distanceTransform(found, cv2.DIST_L2, 3)
    middle = depth >= 0.7 * cv2.dilate(depth, np.ones((9, 9), np.uint8))
    cores = np.flatnonzero(middle & (vote > _SURE_VOTE) & (scene.truth == scenes.DRUSEN))
    surveyed, _ = retina.get(representative_pixels)
    plain = surveyed[cv2.dilate(found, np.ones((11, 11), np.uint8)).ravel()[surveyed] == 0]
    chosen = [rng.permutation(pixels)[:most] for pixels, most in ((cores, _CORES), (plain, _PLAIN))]
    return samples_at(retina, np.concatenate(chosen))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    sources, rng = scenes.sources(parser.parse_args().data), np.random.default_rng(0)
    chosen = sources[::_SCENE_STEP] + [one for one in sources if one.drusen_at]
    samples = np.concatenate(
        [
            scene_samples(scenes.make_scene(one, scenes.plant_macular_drusen, rng), rng)
            for one in chosen
        ]
    )
    samples["kind"], samples["weight"] = Kind.REHEARSED, _EVIDENCE_PX / len(samples)
    np.save(BASE_SET, samples.view(np.uint8))


if __name__ == "__main__":
    main()
