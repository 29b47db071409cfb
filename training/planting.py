"""Paints simulated drusen, and things that only look like them, on a real retina.

Pictures are float32 RGB (rows, cols, 3) from 0 to 255, at about the working scale.
"""

from dataclasses import dataclass

import cv2
import numpy as np

Rng = np.random.Generator


def log_uniform(rng: Rng, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def smooth_noise(rng: Rng, shape: tuple[int, ...], grain_px: float) -> np.ndarray:
    """Noise of about unit variance, with blobs about `grain_px` across."""
    cells = [int(side / grain_px) + 2 for side in shape[:2]]
    coarse = rng.standard_normal(cells, np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC) * np.float32(1.2)


def brighten(picture: np.ndarray, amount: np.ndarray, tint: tuple[float, float, float]) -> None:
    """Add `amount` (rows, cols) of contrast, in place. Vessels stay dark, as over real drusen."""
    light = cv2.transform(picture, np.array([[1, 1, 0], [0, 2, 0], [0, 1, 1]]) * 0.5) + 8
    picture += light * cv2.merge([amount * np.float32(share) for share in tint])


@dataclass(frozen=True)
class Kind:
    """The ranges that one kind of deposit is drawn from. Contrast is in `level`'s unit."""

    radius_px: tuple[float, float]
    contrast: tuple[float, float]
    blur_radii: tuple[float, float]
    cover: tuple[float, float]
    raggedness: float
    glistening: bool = False


HARD = Kind((1.3, 3.5), (1.8, 6), (0.25, 0.5), (0.002, 0.12), 0.25)
SOFT = Kind((3.5, 15), (1.3, 5), (0.15, 0.45), (0.01, 0.35), 0.3)
CONFLUENT = Kind((4, 14), (1.5, 5.5), (0.2, 0.45), (0.3, 0.9), 0.45)
FAINT = Kind((2.5, 12), (1.0, 2.0), (0.3, 0.5), (0.02, 0.3), 0.3)
CALCIFIED = Kind((1.2, 6), (2.2, 12), (0.15, 0.4), (0.004, 0.7), 0.6, glistening=True)
KINDS = (HARD, SOFT, CONFLUENT, FAINT, CALCIFIED)
CROWDED = Kind((3, 9), (1.3, 4), (0.3, 0.55), (0.15, 0.6), 0.25)
FEW = Kind((2, 8), (1.6, 5), (0.2, 0.45), (0.001, 0.015), 0.25)
DRUSEN_KINDS = (FEW, FEW, HARD, SOFT, SOFT, CROWDED, CROWDED, CONFLUENT, FAINT)
"""What the judge learns as drusen. The calcified kind is left out, as it passes for exudate."""
PIGMENT = Kind((2, 10), (1, 4), (0.2, 0.5), (0.003, 0.15), 0.6)


def scatter(
    rng: Rng, allowed: np.ndarray, kind: Kind, centred: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """One crop of deposits within bool `allowed`: (contrast, mask), each (rows, cols)."""
    shape = allowed.shape
    radius, contrast = log_uniform(rng, *kind.radius_px), log_uniform(rng, *kind.contrast)
    spread = log_uniform(rng, max(12, 3 * radius), max(0.45 * max(shape), 3 * radius))
    spread = 0.17 * max(shape) if centred else spread
    count = min(1 + int(log_uniform(rng, *kind.cover) * 2.5 * (spread / radius) ** 2), 400)
    # A deposit stands in the map at its own contrast, drawn at twice the size for finer shapes.
    fine = np.zeros((2 * shape[0], 2 * shape[1]), np.float32)
    middle = np.full(2, 0.5) if centred else rng.uniform(0.1, 0.9, 2)
    centres = middle * shape + rng.normal(0, spread, (count, 2))
    if kind.glistening:  # these gather in clumps and streaks
        for i in range(1, count):
            if rng.random() < 0.7:
                centres[i] = centres[i - 1] + rng.normal(0, 1.5 * radius, 2)
    radii = np.maximum(radius * rng.lognormal(-0.1, 0.4, count), 1.0)
    strengths = np.maximum(contrast * rng.lognormal(0, 0.3, count), kind.contrast[0] * 0.9)
    angles = np.linspace(0, 2 * np.pi, 14, endpoint=False)
    lobes = np.cos(2 * angles + rng.uniform(0, 7, (count, 1))) * rng.random((count, 1))
    reach = radii[:, None] * np.exp(
        kind.raggedness * (0.7 * lobes + rng.normal(0, 0.4, lobes.shape))
    )
    outlines = centres[:, None, ::-1] + reach[..., None] * np.c_[np.cos(angles), np.sin(angles)]
    for i in np.argsort(strengths):
        row, col = centres[i].astype(int)
        if 0 <= row < shape[0] and 0 <= col < shape[1] and allowed[row, col]:
            cv2.fillPoly(fine, [np.rint(2 * outlines[i]).astype(np.int32)], float(strengths[i]))
    size = shape[::-1]
    cover = cv2.resize(np.minimum(fine * 10, 1), size, interpolation=cv2.INTER_AREA) * allowed
    amount = cv2.resize(fine, size, interpolation=cv2.INTER_AREA) * allowed
    amount *= np.exp(
        smooth_noise(rng, shape, max(radius * 0.7, 2.5)) * rng.uniform(0.05, 0.6 * kind.raggedness)
    )
    blur = max(radius * rng.uniform(*kind.blur_radii), 0.6)
    mask = cv2.GaussianBlur(cover, (0, 0), 0.6 * blur) > 0.4
    return cv2.GaussianBlur(amount, (0, 0), blur), mask


def plant_drusen(
    rng: Rng,
    picture: np.ndarray,
    allowed: np.ndarray,
    unit: float,
    kinds: list[Kind],
    centred: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """Plant `kinds` in place, at contrast `unit`. Returns masks of all and of the glistening."""
    total = np.zeros(allowed.shape, np.float32)
    drusen, glistening = np.zeros((2, *allowed.shape), bool)
    for kind in kinds:
        amount, mask = scatter(rng, allowed, kind, centred)
        total = np.maximum(total, amount)
        drusen |= mask
        glistening |= mask & kind.glistening
    if kinds:
        tint = rng.uniform(0.35, 1.1), 1.0, rng.uniform(-0.1, 0.7)
        brighten(picture, np.minimum(total * np.float32(unit), 2.5), tint)
    return drusen, glistening


def _streaks(rng: Rng, shape: tuple[int, ...], grain_px: float, stretch: float) -> np.ndarray:
    """Noise drawn out in one direction."""
    side = int(1.5 * max(shape))
    cells = int(side / grain_px), int(side / grain_px / stretch) + 2
    noise = cv2.resize(
        rng.standard_normal(cells, np.float32), (side, side), interpolation=cv2.INTER_CUBIC
    )
    turn = cv2.getRotationMatrix2D((side / 2, side / 2), rng.uniform(0, 180), 1)
    turn[:, 2] -= (side - shape[1]) / 2, (side - shape[0]) / 2
    return cv2.warpAffine(noise, turn, (shape[1], shape[0]))


def plant_sheen(rng: Rng, picture: np.ndarray, vessels: np.ndarray, unit: float) -> np.ndarray:
    """Add a young retina's whitish reflexes, on and beside `vessels`. Returns where they are."""
    shape = vessels.shape
    away = np.minimum(cv2.distanceTransform((~vessels).view(np.uint8), cv2.DIST_L2, 3), 100)
    beside = np.exp(-(((away - rng.uniform(2, 9)) / rng.uniform(2, 14)) ** 2)) * (away > 0)
    patches = np.clip(smooth_noise(rng, shape, rng.uniform(15, 70)) + rng.uniform(-0.6, 0.6), 0, 1)
    grain = _streaks(rng, shape, rng.uniform(2, 7), rng.uniform(1.5, 8))
    amount = beside * patches * np.clip(0.7 + rng.uniform(0.2, 0.7) * grain, 0, 2)
    depth = cv2.distanceTransform(vessels.view(np.uint8), cv2.DIST_L2, 3)
    centre_line = (depth > 1.8) & (depth >= cv2.dilate(depth, np.ones((3, 3), np.uint8)) - 0.4)
    amount += cv2.GaussianBlur(centre_line * patches, (0, 0), 0.8) * rng.uniform(0, 1.5)
    amount = amount.astype(np.float32) * np.float32(log_uniform(rng, 1.5, 6))
    brighten(picture, amount * np.float32(unit), (rng.uniform(0.4, 0.95), 1, rng.uniform(0.7, 1.4)))
    return amount > 1.2


def plant_lookalikes(rng: Rng, picture: np.ndarray, unit: float) -> None:
    """Add, by chance, choroidal vessels, mottling, dark spots and dust on the lens."""
    shape = picture.shape[:2]
    if rng.random() < 0.25:
        ridges = _streaks(rng, shape, rng.uniform(14, 40), rng.uniform(1.5, 4))
        amount = np.exp(-((ridges / rng.uniform(0.2, 0.5)) ** 2)) - 0.35
        amount *= np.clip(smooth_noise(rng, shape, 90) + 0.8, 0, 1.3) * rng.uniform(1, 4) * unit
        brighten(picture, amount, (1, rng.uniform(0.25, 0.75), rng.uniform(0, 0.4)))
    if rng.random() < 0.25:
        amount = smooth_noise(rng, shape, rng.uniform(3, 12)) * rng.uniform(0.2, 0.8) * unit
        brighten(picture, amount, (1, rng.uniform(0.3, 0.8), rng.uniform(0, 0.5)))
    if rng.random() < 0.25:
        amount, _ = scatter(rng, np.ones(shape, bool), PIGMENT)
        brighten(picture, -np.minimum(amount * unit, 0.55), (rng.uniform(0.3, 1.1), 1, 0.6))
    if rng.random() < 0.15:
        dust = np.zeros(shape, np.float32)
        radius = int(log_uniform(rng, 3, 30))
        for centre in rng.integers(shape[::-1], size=(rng.integers(1, 4), 2)):
            cv2.circle(dust, centre.tolist(), radius, rng.uniform(1, 5) * unit, -1)
        dust = cv2.GaussianBlur(dust, (0, 0), radius * rng.uniform(0.1, 0.5))
        brighten(picture, dust, (rng.uniform(0.3, 0.9), 1, rng.uniform(1.1, 2)))


def plant_mottling(rng: Rng, picture: np.ndarray, unit: float) -> None:
    """Add the uneven pigment that lies among real drusen, fading from the picture's middle."""
    shape = picture.shape[:2]
    rows, cols = np.ogrid[-1 : 1 : shape[0] * 1j, -1 : 1 : shape[1] * 1j]
    fading = np.exp(-4 * (rows**2 + cols**2)).astype(np.float32)
    grain = smooth_noise(rng, shape, rng.uniform(3, 14)) * rng.uniform(0.2, 0.7)
    clumps, _ = scatter(rng, np.ones(shape, bool), PIGMENT, centred=True)
    amount = np.maximum((grain - clumps * (rng.random() < 0.6)) * fading * unit, -0.5)
    brighten(picture, amount.astype(np.float32), (rng.uniform(0.6, 1), 1, rng.uniform(0.1, 0.5)))


def plant_atrophy(rng: Rng, picture: np.ndarray, unit: float) -> None:
    """Add a wide pale patch, sharp or diffuse, in which the choroid's vessels show."""
    shape = picture.shape[:2]
    rows, cols = np.ogrid[-1 : 1 : shape[0] * 1j, -1 : 1 : shape[1] * 1j]
    distance = np.hypot(rows, cols) + 0.13 * smooth_noise(rng, shape, rng.uniform(40, 130))
    cover = np.clip((rng.uniform(0.15, 0.7) - distance) / log_uniform(rng, 0.01, 0.4), 0, 1)
    vessels = sum(
        np.exp(-((_streaks(rng, shape, rng.uniform(12, 35), rng.uniform(1.2, 3)) / 0.35) ** 2))
        for _ in range(2)
    )
    grain = smooth_noise(rng, shape, rng.uniform(4, 14)) * rng.uniform(0.05, 0.3)
    amount = cover * (1 - rng.uniform(0.2, 0.6) * vessels + grain) * log_uniform(rng, 2, 12) * unit
    tint = rng.uniform(0.4, 0.9), 1, rng.uniform(0.2, 1)
    brighten(picture, np.clip(amount, -0.4, 1.6).astype(np.float32), tint)


def plant_laser_scars(rng: Rng, picture: np.ndarray, allowed: np.ndarray, unit: float) -> None:
    """Add evenly spaced burns of one size: pale when fresh, and with pigment in them when old."""
    shape, radius = allowed.shape, log_uniform(rng, 6, 20)
    step = radius * rng.uniform(2.3, 4.5)
    centres = np.mgrid[0 : shape[0] : step, 0 : shape[1] : step].reshape(2, -1).T
    treated = allowed & (smooth_noise(rng, shape, 400) > rng.uniform(-1, 0.3))
    pale, dark, old = *np.zeros((2, *shape), np.float32), rng.random() < 0.5
    for row, col in np.clip(centres + rng.normal(0, step / 5, centres.shape), 0, min(shape) - 1):
        if treated[int(row), int(col)] and rng.random() < 0.85:
            size = radius * rng.lognormal(0, 0.15)
            cv2.circle(pale, (int(col), int(row)), int(size), rng.uniform(0.6, 1.2), -1)
            if old and rng.random() < 0.7:
                centre = (np.array([col, row]) + rng.normal(0, size / 3, 2)).astype(int).tolist()
                cv2.circle(dark, centre, int(size * rng.uniform(0.3, 0.8)), rng.uniform(1, 2), -1)
    amount = cv2.GaussianBlur(pale - dark, (0, 0), radius * rng.uniform(0.1, 0.35))
    amount *= 1 + old * 0.35 * smooth_noise(rng, shape, 6)
    tint = rng.uniform(0.3, 0.8), 1, rng.uniform(0.2, 1.1)
    brighten(picture, np.clip(amount * log_uniform(rng, 2, 8) * unit, -0.5, 1.5), tint)
