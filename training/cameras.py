"""Makes one retina look as if many cameras had taken it."""

import cv2
import numpy as np

from training.planting import Rng, log_uniform, smooth_noise


def view(rng: Rng, centre: np.ndarray, zoom: float, size_px: int, turn_deg: float) -> np.ndarray:
    """The affine map to a square crop around (row, col) `centre`, mirrored half of the time."""
    angle = np.radians(rng.uniform(-turn_deg, turn_deg))
    linear = zoom * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear[0] *= rng.choice([-1, 1])
    return np.c_[linear, (size_px - 1) / 2 - linear @ centre[::-1]]


def photograph(rng: Rng, picture: np.ndarray, inside: np.ndarray, blur_px: float) -> np.ndarray:
    """Uint8 RGB from a float32 one, under new light, colour, haze, focus, noise and compression."""
    shape = inside.shape
    mean = np.array(cv2.mean(picture, inside.view(np.uint8))[:3]) + 2
    green = log_uniform(rng, 30, 150)
    wanted = green * np.array([log_uniform(rng, 1.05, 2.6), 1, log_uniform(rng, 0.2, 0.95)])
    wanted *= min(1, rng.uniform(190, 260) / wanted[0])
    gain = np.minimum(wanted / mean, 3 * wanted[1] / mean[1]) ** rng.choice([0.3, 1, 1])
    mixing = np.diag(gain)
    if rng.random() < 0.3:  # a camera with little blue of its own lets green through
        mixing[2] = np.array([0, wanted[2] / mean[1], 0]) * 0.7 + mixing[2] * 0.3
    haze = rng.uniform(0, 0.55) if rng.random() < 0.35 else 0.0
    picture = cv2.transform(picture, np.c_[mixing * (1 - haze), haze * (mixing @ mean)])
    shade = np.exp(smooth_noise(rng, shape, max(shape)) * rng.uniform(0, 0.25))
    picture *= cv2.merge([shade] * 3)
    if rng.random() < 0.3 and not inside.all():  # flare along the aperture
        depth = cv2.distanceTransform(inside.view(np.uint8), cv2.DIST_L2, 3)
        flare = np.exp(-depth / log_uniform(rng, 2, 25)) * np.maximum(
            smooth_noise(rng, shape, 150), 0
        )
        picture += flare[..., None] * (green * rng.uniform(0.2, 1, 3)).astype(np.float32)
    if rng.random() < 0.6:
        picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.3, blur_px))
    elif rng.random() < 0.5:
        picture = cv2.addWeighted(picture, 2, cv2.GaussianBlur(picture, (0, 0), 1.5), -1, 0)
    grain = smooth_noise(rng, shape, rng.uniform(1, 2.2)) * log_uniform(rng, 0.003, 0.025) * green
    taken = cv2.convertScaleAbs(np.maximum(picture + cv2.merge([grain] * 3), 0))
    if rng.random() < 0.06:  # red-free
        taken = cv2.merge([taken[..., 1]] * 3)
    if rng.random() < 0.5:
        small = taken if rng.random() < 0.6 else cv2.resize(taken, None, fx=0.5, fy=0.5)
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(65, 98))]
        decoded = cv2.imdecode(
            cv2.imencode(".jpg", small[..., ::-1], quality)[1], cv2.IMREAD_COLOR_RGB
        )
        taken = cv2.resize(np.asarray(decoded), shape[::-1])
    return taken
