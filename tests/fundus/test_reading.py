import csv
import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image

from drusenstudio import read_photo
from drusenstudio.errors import InputError
from drusenstudio.fundus.masks import read_mask
from tests.helpers import SAMPLES


@pytest.mark.parametrize("kind", ["images", "dicom"])
def test_public_pictures_read_as_expected(data, kind):
    folder = data / "formats" / kind
    for row in csv.DictReader((folder / "expected.csv").read_text().splitlines()):
        pixels = read_photo(folder / row["file"])
        rows, cols = int(row["height"]), int(row["width"])
        assert (pixels.shape, pixels.dtype) == ((rows, cols, 3), np.uint8), row["file"]
        if row["file"] != "16bit.MM.cropped.tif":  # scaled by its real depth
            expected = [float(row[f"topleft_{channel}"]) for channel in "rgb"]
            corner = pixels[: rows // 2, : cols // 2].mean(axis=(0, 1))
            assert corner == pytest.approx(expected, abs=1), row["file"]


def test_exif_rotation_is_applied(tmp_path):
    upright = np.random.default_rng(0).integers(256, size=(20, 30, 3), dtype=np.uint8)
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(upright)).save(tmp_path / "turned.png", exif=exif)
    assert np.array_equal(read_photo(tmp_path / "turned.png"), upright)


def test_twelve_bits_in_a_sixteen_bit_file_use_the_full_range(tmp_path):
    Image.fromarray(np.array([[0, 2048, 4095]], np.uint16)).save(tmp_path / "deep.png")
    assert read_photo(tmp_path / "deep.png")[0, :, 0].tolist() == [0, 128, 255]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(SAMPLES["soft"].read_bytes()[:40_000], "truncated"), (b"words", "not a"), (None, "No such")],
    ids=["truncated", "text", "absent"],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "bad.jpg").write_bytes(content)
    with pytest.raises(InputError, match=rf"bad\.jpg.*{cause}"):
        read_photo(tmp_path / "bad.jpg")


@pytest.mark.parametrize("ink", [1, 255, (128, 0, 0), (0, 0, 255, 255)])
def test_masks_read_alike_in_any_ink(tmp_path, ink):
    mask = np.eye(4, 6, dtype=bool)
    Image.fromarray(np.multiply.outer(mask, ink).astype(np.uint8)).save(tmp_path / "mask.png")
    assert np.array_equal(read_mask(tmp_path / "mask.png", (4, 6)), mask)
    with pytest.raises(InputError, match="6x4 px, but its photograph is 4x6"):
        read_mask(tmp_path / "mask.png", (6, 4))


@pytest.mark.parametrize("suffix", ["png", "tif", "ppm"])
@pytest.mark.parametrize("bits", [12, 16])
def test_deep_colour_is_scaled_by_its_real_depth(tmp_path, suffix, bits):
    pixels = np.random.default_rng(0).integers(256, size=(20, 30, 3))
    cv2.imwrite(
        tmp_path / f"deep.{suffix}",
        np.rint(pixels[..., ::-1] * (2**bits - 1) / 255).astype(np.uint16),
    )
    assert np.abs(read_photo(tmp_path / f"deep.{suffix}") - pixels).max() <= 1


def test_a_huge_picture_is_refused_from_its_header(tmp_path):
    header = b"IHDR" + struct.pack(">IIBBBBB", 15_000, 14_000, 8, 2, 0, 0, 0)
    start = b"\x89PNG\r\n\x1a\n\0\0\0\x0d" + header + struct.pack(">I", zlib.crc32(header))
    (tmp_path / "huge.png").write_bytes(start + b"\0\0\0\1IDAT")
    with pytest.raises(InputError, match="200 megapixels"):
        read_photo(tmp_path / "huge.png")


def test_palette_and_clear_layer_masks_are_read_and_a_flooded_one_refused(tmp_path):
    mask, file = np.eye(4, 6, dtype=np.uint8), tmp_path / "mask.png"
    palette = Image.fromarray(mask).convert("P")
    palette.putpalette([68, 1, 84, 253, 231, 37])
    for picture in (palette, Image.fromarray(mask[..., None] * np.uint8([0, 0, 0, 255]))):
        picture.save(file)
        assert np.array_equal(read_mask(file, (4, 6)), mask)
    palette.convert("RGB").save(file)
    with pytest.raises(InputError, match="background must be black"):
        read_mask(file, (4, 6))
