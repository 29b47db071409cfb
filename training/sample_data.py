"""Writes `sample_data/`: simulated drusen on scikit-image's CC0 photograph of a healthy retina.

python -m training.sample_data
"""

import cv2
import numpy as np
from skimage.data import retina

from drusenstudio.bundled import SAMPLE_DATA
from drusenstudio.exchange.cohorts.simulation import write_simulated_genotypes
from drusenstudio.files import write_whole
from drusenstudio.fundus.disc import crop
from drusenstudio.fundus.field import find_field
from drusenstudio.fundus.landmarks import Spot, find_landmarks
from drusenstudio.render.overlay import encode
from drusenstudio.tables import write_table
from training.planting import Kind, brighten, plant_drusen

SOFT = Kind((7, 8), (3, 3.5), (0.25, 0.3), (0.2, 0.25), 0.25)
HARD = Kind((2.5, 3), (3.5, 4), (0.3, 0.35), (0.03, 0.04), 0.2)
CONFLUENT = Kind((9, 10), (3, 3.5), (0.25, 0.3), (0.45, 0.5), 0.35)
WARM, COOL = (1.0, 1.0, 1.0), (0.66, 1.15, 1.1)

# name: the kinds planted, the camera's colour gain, and whether the eye is mirrored
PHOTOGRAPHS = {
    "1_soft": ([SOFT, HARD], WARM, False),
    "2_hard": ([HARD, HARD], WARM, True),
    "3_confluent": ([CONFLUENT, SOFT], WARM, True),
    "4_other_camera": ([SOFT, HARD], COOL, False),
    "5_other_camera": ([SOFT], COOL, True),
    "6_healthy": ([], WARM, False),
}


COHORT_SIZE = 48


def write_cohort(healthy: np.ndarray, disc: Spot) -> None:
    """Disc crops with a painted cup, which tends to be larger in the simulated cases."""
    rng, rows, folder = np.random.default_rng(0), [], SAMPLE_DATA / "cohort"
    radii = np.hypot(*np.ogrid[-1.8:1.8:192j, -1.8:1.8:192j])
    for number in range(1, COHORT_SIZE + 1):
        ill, name = number % 2, f"simulated_{number:02}"
        picture = crop(healthy, disc.row, disc.col, 1.8 * disc.radius_px, len(radii)).astype(
            np.float32
        )
        cup = np.clip((rng.normal(0.4 + 0.3 * ill, 0.12) - radii) * 8 + 0.5, 0, 1)
        picture *= 1 - 0.25 * np.clip((0.95 - radii) * 8, 0, 1)[..., None] * (0.3, 1, 1.2)
        brighten(picture, cup.astype(np.float32) * 0.45, (0.3, 1, 1.3))
        picture = picture[:, :: rng.choice([-1, 1])] * rng.normal(0.9, 0.03, 3) + rng.normal(
            0, 1.5, picture.shape
        )
        write_whole(folder / f"{name}.jpg", encode(cv2.convertScaleAbs(picture), ".jpg"))
        rows.append(
            {
                "photo": f"{name}.jpg",
                "label": ill,
                "subject": name,
                "iop": round(rng.normal(16 + 2 * ill, 3), 1),
            }
        )
    write_table(folder / "cohort.csv", rows[0], rows)
    write_simulated_genotypes(folder / "cohort.csv", folder / "genotypes.csv")


def main() -> None:
    source = retina()
    field = find_field(source)
    healthy = field.to_working(source)
    landmarks = find_landmarks(healthy, field.working_mask())
    fovea = landmarks.fovea
    assert fovea
    assert landmarks.disc
    write_cohort(healthy, landmarks.disc)
    reach = 230
    macula = tuple(
        slice(round(centre) - reach, round(centre) + reach) for centre in (fovea.row, fovea.col)
    )
    allowed = np.hypot(*np.ogrid[-reach:reach, -reach:reach]) < reach - 10
    for seed, (name, (kinds, gain, mirrored)) in enumerate(PHOTOGRAPHS.items()):
        picture, mask = healthy.astype(np.float32), np.zeros(healthy.shape[:2], bool)
        rng = np.random.default_rng(seed)
        mask[macula], _ = plant_drusen(rng, picture[macula], allowed, 0.085, kinds, centred=True)
        # Framed like a camera's picture: wider than tall, with the field cut at top and bottom.
        frame, step = ((0, 0), (64, 64)), -1 if mirrored else 1
        photo = np.pad(
            cv2.convertScaleAbs(picture * np.float32(gain))[64:-64, ::step], (*frame, (0, 0))
        )
        write_whole(SAMPLE_DATA / f"photos/simulated_{name}.jpg", encode(photo, ".jpg"))
        write_whole(
            SAMPLE_DATA / f"masks/simulated_{name}.png",
            encode(np.pad(mask[64:-64, ::step], frame), ".png"),
        )


if __name__ == "__main__":
    main()
