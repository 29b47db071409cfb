"""Simulated pictures of many kinds, all made from the sample photographs."""

from functools import cache

import cv2
import numpy as np
from PIL import Image
from pydicom import Dataset, uid

from drusenstudio import read_photo
from tests.helpers import SAMPLES

UM_PER_PX = 25.8


@cache
def eye(name="soft"):
    """576x448 px, with a field 512 px wide. "soft" is a left eye."""
    pixels = cv2.resize(read_photo(SAMPLES[name]), (576, 448), interpolation=cv2.INTER_AREA)
    pixels.flags.writeable = False
    return pixels


def red_free():
    return np.dstack([eye()[..., 1]] * 3)


def angiogram():
    return np.where(eye()[..., :1] > 40, 190 - red_free().clip(0, 170), 0).astype(np.uint8)


def dark_disc():
    """Dark vessels on a dark disc, as in autofluorescence."""
    disc = cv2.GaussianBlur((eye()[..., 1] > 150).astype(np.float32), (0, 0), 4)
    disc[:, 200:] = 0
    return (red_free() * (1 - 0.7 * (2.5 * disc).clip(0, 1))[..., None]).astype(np.uint8)


def padded(pixels, top, bottom, left, right, colour):
    return cv2.copyMakeBorder(pixels, top, bottom, left, right, cv2.BORDER_CONSTANT, value=colour)


def saved(file, pixels):
    Image.fromarray(np.ascontiguousarray(pixels)).save(file, quality=92, compress_level=1)
    return file


def dicom(file, pixels=None, **tags):
    pixels = eye() if pixels is None else pixels
    dataset = Dataset()
    dataset.SOPClassUID = uid.OphthalmicPhotography8BitImageStorage
    dataset.set_pixel_data(pixels, "MONOCHROME2" if pixels.ndim == 2 else "RGB", 8)
    dataset.update(tags)
    dataset.save_as(file, enforce_file_format=True)
    return file
