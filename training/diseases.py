"""Simulates, across a whole retina, what the open sets hardly show.

These are widespread drusen, and the diseases that are most easily taken for them. Pictures are
float32 RGB (rows, cols, 3) from 0 to 255, and are changed in place. Points are (row, col), and
`unit` is the picture's typical dark contrast.
"""

import cv2
import numpy as np

from training.planting import Rng, brighten, log_uniform, smooth_noise


def _reach(rng: Rng, shape: tuple[int, ...], centre: np.ndarray, radius_px: float) -> np.ndarray:
    """Each pixel's distance from the centre of a lopsided patch. It is 1 at the patch's edge."""
    rows, cols = np.ogrid[: shape[0], : shape[1]]
    stretch = log_uniform(rng, 0.8, 1.25)
    down, across = (rows - centre[0]) * stretch, (cols - centre[1]) / stretch
    distance = np.hypot(down.astype(np.float32), across.astype(np.float32)) / np.float32(radius_px)
    return distance + smooth_noise(rng, shape, radius_px) * rng.uniform(0.05, 0.22)


def _texture(picture: np.ndarray, inside: np.ndarray, grain_px: float) -> np.ndarray:
    """The retina's own pattern in red and green, which is mostly its choroid, at unit variance."""
    light = cv2.GaussianBlur(0.4 * picture[..., 0] + 0.6 * picture[..., 1], (0, 0), grain_px)
    known = cv2.erode(inside.view(np.uint8), np.ones((15, 15), np.uint8)).astype(np.float32)
    around = cv2.blur(light * known, (61, 61)) / (cv2.blur(known, (61, 61)) + 1e-3)
    pattern = ((light + 10) / (around + 10) - 1) * known
    spread = 1.5 * np.median(np.abs(pattern[::4, ::4][inside[::4, ::4]])) + 1e-3
    return np.clip(pattern / spread, -2, 3.5)


def deepen_texture(rng: Rng, picture: np.ndarray, inside: np.ndarray, unit: float) -> None:
    """Bring out the retina's own pale pattern, as a thinner pigment layer would."""
    pattern = _texture(picture, inside, rng.uniform(1, 3))
    patchy = np.clip(smooth_noise(rng, inside.shape, 250) + 0.7, 0, 1.3)
    amount = np.maximum(pattern, 0.3 * pattern) * patchy * (rng.uniform(0.3, 1.1) * unit)
    brighten(picture, amount.astype(np.float32), (1, rng.uniform(0.4, 1), rng.uniform(0.1, 0.6)))


def plant_myopia(
    rng: Rng,
    picture: np.ndarray,
    inside: np.ndarray,
    unit: float,
    disc: np.ndarray,
    macula: np.ndarray,
) -> None:
    """Add diffuse atrophy that follows the eye's own choroid, and patches of bare sclera."""
    shape, pattern = inside.shape, _texture(picture, inside, rng.uniform(1, 2.5))
    pale, dark = np.zeros((2, *shape), np.float32)
    for _ in range(rng.integers(1, 4)):
        centre = macula + (disc - macula) * rng.uniform(-0.4, 1) + rng.normal(0, 130, 2)
        cover = np.clip(1.6 * (1.1 - _reach(rng, shape, centre, log_uniform(rng, 120, 420))), 0, 1)
        blotches = sum(
            smooth_noise(rng, shape, grain) * rng.uniform(0.1, 0.7) for grain in (6, 14, 40)
        )
        thinning = rng.uniform(0.2, 1.5) + pattern * rng.uniform(0.4, 1.1) + blotches
        pale = np.maximum(pale, cover * np.maximum(thinning, 0) * log_uniform(rng, 1.3, 5))
    centres = [disc + rng.normal(0, 25, 2)] if rng.random() < 0.8 else []
    centres += [macula + rng.normal(0, 150, 2) for _ in range(rng.choice([0, 0, 1, 2, 4]))]
    for number, centre in enumerate(centres):
        reach = _reach(rng, shape, centre, log_uniform(rng, 25 if number else 90, 170))
        reach += smooth_noise(rng, shape, 18) * rng.uniform(0.01, 0.08)
        crossed = 1 - rng.uniform(0.1, 0.7) * np.exp(-((smooth_noise(rng, shape, 22) / 0.3) ** 2))
        bare = np.clip((1 - reach) / log_uniform(rng, 0.02, 0.3), 0, 1) * crossed
        pale = np.maximum(pale, bare * (1 + 0.12 * pattern) * log_uniform(rng, 4, 14))
        clumps = np.maximum(smooth_noise(rng, shape, rng.uniform(8, 25)), 0)
        dark += np.exp(-(((reach - 1) / 0.2) ** 2)) * clumps * rng.uniform(0, 0.4)
    tint = rng.uniform(0.35, 0.9), 1, rng.uniform(0.3, 1)
    brighten(picture, np.minimum(pale * unit, 1.5).astype(np.float32), tint)
    picture *= 1 - np.minimum(dark, 0.6)[..., None]


def plant_widespread_drusen(
    rng: Rng, picture: np.ndarray, allowed: np.ndarray, unit: float, macula: np.ndarray
) -> np.ndarray:
    """Add hundreds of drusen that shrink and thin out away from the macula. Returns their mask."""
    shape, radius = allowed.shape, log_uniform(rng, 3.5, 12)
    spread, faintest = rng.uniform(90, 330), rng.uniform(0.9, 1.5)
    count = min(int(log_uniform(rng, 0.12, 1.2) * 2 * (spread / radius) ** 2), 2500)
    offsets = rng.normal(0, spread, (count, 2))
    outward = np.hypot(*offsets.T) / spread
    radii = radius * rng.lognormal(0, rng.uniform(0.25, 0.5), count)
    radii = np.clip(radii * np.exp(-outward * rng.uniform(0, 0.35)), 1.5, 26)
    strengths = log_uniform(rng, 1.5, 4) * rng.lognormal(0, 0.35, count)
    amount, taken = np.zeros(shape, np.float32), np.zeros(shape, np.uint8)
    clumped = smooth_noise(rng, shape, rng.uniform(60, 200))
    for index in np.argsort(-radii):
        row, col = (macula + offsets[index]).astype(int).tolist()
        if not (0 <= row < shape[0] and 0 <= col < shape[1] and allowed[row, col]):
            continue
        # Drusen crowd each other, but seldom lie one on another.
        if clumped[row, col] < rng.normal(-1, 0.7) or (taken[row, col] and rng.random() < 0.85):
            continue
        axes = 2 * radii[index] * np.exp(rng.normal(0, 0.13, 2))
        outline = (col, row), axes.tolist(), rng.uniform(0, 180)
        cv2.ellipse(amount, outline, (max(strengths[index], faintest),), -1)
        cv2.circle(taken, (col, row), int(radii[index] + 0.5 * radius), (1,), -1)
    across, down = (smooth_noise(rng, shape, 1.3 * radius) * (0.17 * radius) for _ in range(2))
    rows, cols = np.indices(shape, np.float32)
    amount = cv2.remap(amount, cols + across, rows + down, cv2.INTER_LINEAR) * allowed
    drusen = amount > 0.5
    amount *= np.exp(smooth_noise(rng, shape, max(0.7 * radius, 3)) * rng.uniform(0.05, 0.25))
    amount = cv2.GaussianBlur(amount, (0, 0), radius * rng.uniform(0.15, 0.42))
    tint = rng.uniform(0.4, 1.1), 1.0, rng.uniform(-0.1, 0.7)
    brighten(picture, np.minimum(amount * np.float32(unit), 1.5), tint)
    return drusen


def plant_degeneration(rng: Rng, picture: np.ndarray, unit: float, macula: np.ndarray) -> None:
    """Add the blotchy loss of pigment, with dark specks, that spreads from a macula in late AMD."""
    shape = picture.shape[:2]
    cover = np.clip(1.3 * (1.2 - _reach(rng, shape, macula, rng.uniform(180, 420))), 0, 1)
    blotches = sum(
        smooth_noise(rng, shape, grain) * rng.uniform(0.15, 0.6) for grain in (7, 15, 40)
    )
    specks = np.maximum(smooth_noise(rng, shape, rng.uniform(6, 12)) - rng.uniform(1, 1.8), 0)
    specks *= np.clip(smooth_noise(rng, shape, 90) + 0.5, 0, 1.5) * rng.uniform(1, 4)
    amount = cover * (np.maximum(blotches, 0.6 * blotches) * rng.uniform(0.6, 1.8) - specks) * unit
    tint = rng.uniform(0.6, 1.2), 1, rng.uniform(0.1, 0.6)
    brighten(picture, np.maximum(amount, -0.5).astype(np.float32), tint)


def plant_fresh_burns(
    rng: Rng, picture: np.ndarray, allowed: np.ndarray, unit: float, macula: np.ndarray
) -> None:
    """Add soft, round laser burns of nearly one size, a burn's width apart, that spare the macula."""
    shape, radius = allowed.shape, log_uniform(rng, 7, 20)
    treated = allowed & (_reach(rng, shape, macula, rng.uniform(110, 300)) > 1)
    treated &= smooth_noise(rng, shape, 450) > rng.uniform(-1.5, 0)
    amount, taken = np.zeros(shape, np.float32), np.zeros(shape, np.uint8)
    spacing = int(radius * rng.uniform(2.2, 4))
    for row, col in rng.integers(shape, size=(int(log_uniform(rng, 400, 4000)), 2)).tolist():
        if treated[row, col] and not taken[row, col]:
            size = round(radius * rng.lognormal(0, 0.14))
            cv2.circle(amount, (col, row), size, (rng.uniform(0.55, 1.2),), -1)
            cv2.circle(taken, (col, row), spacing, (1,), -1)
    amount = cv2.GaussianBlur(amount, (0, 0), radius * rng.uniform(0.25, 0.55))
    tint = rng.uniform(0.4, 1), 1, rng.uniform(0, 1)
    brighten(picture, amount * np.float32(log_uniform(rng, 1.8, 7) * unit), tint)
