import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from drusenstudio import DrusenStudioError, read_photo
from drusenstudio.exchange.exporting import screening
from drusenstudio.exchange.exporting.dataset import Dataset, Options
from drusenstudio.exchange.exporting.export import export
from drusenstudio.fundus.field import find_field
from drusenstudio.fundus.text import Text, find_text, mask_of
from tests.helpers import SAMPLES, run, spot, table

SURE, DOUBTFUL = np.s_[100:120, 200:300], np.s_[300:320, 200:300]


def with_name(picture, corner, size, colour):
    """The picture with a made-up name on it, and the bool mask of its ink."""
    page = Image.new("L", picture.shape[1::-1])
    ImageDraw.Draw(page).text(corner, "DOE, Jane 1948", 255, ImageFont.load_default(size))
    ink = np.asarray(page)[..., None] / 255
    return (picture + ink * (np.array(colour) - picture)).astype(np.uint8), ink[..., 0] > 0


@pytest.mark.parametrize("name", ["soft", "hard", "confluent", "healthy"])
def test_drusen_and_vessels_are_not_text(name):
    photo = read_photo(SAMPLES[name])
    assert find_text(find_field(photo).blanked(photo)) == Text()


@pytest.mark.parametrize("seed", range(8))
def test_no_name_goes_unnoticed_whatever_its_size_colour_or_direction(small, seed):
    rng = np.random.default_rng(seed)
    colour = [(255, 255, 255), (0, 0, 0), (255, 255, 0), (0, 255, 0)][seed % 4]
    crop = small[60:390, 100:480].copy()
    if seed % 3 == 0:
        crop[90:260] = 30, 90, 200  # a caption bar
    picture, ink = with_name(crop, tuple(rng.integers((5, 100), (40, 200))), 11 + 4 * seed, colour)
    picture, ink = (np.rot90(one, seed // 6).copy() for one in (picture, ink))
    text = find_text(picture)
    assert mask_of(text.sure + text.doubtful, ink.shape)[ink].all()


def test_small_print_is_found_in_a_large_photograph(small):
    picture, ink = with_name(cv2.resize(small, None, fx=5, fy=5), (900, 700), 20, (255, 255, 255))
    assert mask_of(find_text(picture).sure, ink.shape)[ink].all()


@pytest.mark.parametrize("form", ["masks", "coco", "dicom-seg"])
def test_a_name_over_the_retina_is_blanked(study, small, add_pixels, tmp_path, form):
    picture, ink = with_name(small, (200, 90), 22, (255, 255, 255))
    study.grading.import_mask(photo := add_pixels(picture), ink)
    assert "Text was blanked in (1): eye.png" in export(study, form, tmp_path / "out").notes
    (row,) = table(tmp_path / "out/manifest.csv")
    pixels = read_photo(tmp_path / "out" / row["photo"])
    assert (row["text_blanked"], pixels[ink].any()) == ("yes", False)
    assert np.array_equal(pixels[200:350, 150:420], picture[200:350, 150:420])
    assert np.array_equal(study.approval(photo).mask(), ink)


def test_letters_taken_for_a_lesion_cannot_be_read_in_its_mask(study, small, add_pixels):
    picture, ink = with_name(small, (200, 90), 22, (255, 255, 0))
    druse = spot(ink.shape, 300, 280)
    masks = {"drusen": ink | druse, study.add_lesion("haemorrhage"): ink}
    study.grading.import_masks(add_pixels(picture), masks)
    ((item, _),) = Dataset(study, Options()).each(id, None)
    assert np.array_equal(item.answer.mask, druse)
    assert all(item.unknown(lesion)[ink].all() for lesion in masks)
    for whole in (
        Dataset(study, Options(identified=True)),
        Dataset(study, Options(), pictures=False),
    ):
        ((item, _),) = whole.each(id, None)
        assert np.array_equal(item.answer.mask, ink | druse)


@pytest.fixture
def doubted(study, small, add_pixels, monkeypatch):
    """An approved photograph in which the search is sure of one part and doubts another."""
    monkeypatch.setattr(screening, "find_text", lambda _: Text((SURE,), (DOUBTFUL,)))
    study.grading.import_mask(photo := add_pixels(small), spot(photo.shape, 220, 280))
    return photo


@pytest.mark.parametrize("is_text", [False, True])
def test_a_doubtful_picture_stays_until_the_user_decides(study, doubted, tmp_path, is_text):
    with pytest.raises(DrusenStudioError, match=r"eye\.png: held back"):
        export(study, "masks", tmp_path / "out")
    assert not list(tmp_path.glob("out*"))
    looked = screening.Screening(study)
    looked.decide(doubted, is_text)
    export(study, "masks", tmp_path / "out", Options(screening=looked))
    pixels, mask = (read_photo(file) for file in sorted(tmp_path.glob("out/*/*.png")))
    assert (pixels[SURE].any(), pixels[DOUBTFUL].any()) == (False, not is_text)
    assert np.array_equal(
        mask[..., 0] == 128, mask_of([SURE, DOUBTFUL][: 1 + is_text], doubted.shape)
    )


def test_a_name_that_two_photographs_share_releases_neither(study, doubted, small, add_pixels):
    add_pixels(small[::-1])
    with pytest.raises(DrusenStudioError, match="2 photographs"):
        screening.Screening(study).decide_by_name(["eye.png"], [])


def test_the_command_shows_what_it_held_back_and_then_releases_it(
    study, doubted, small, add_pixels, tmp_path, capsys
):
    study.approve(add_pixels(small[::-1], "other.png"))
    command = "export", study.folder, "--format", "masks", "--blank", "other.png", "--out"
    assert run(*command, tmp_path / "a", "--review", tmp_path / "a/look") == 1
    assert not (tmp_path / "a").exists()
    assert run(*command, tmp_path / "a", "--review", tmp_path / "look") == 1
    said, (preview,) = capsys.readouterr(), (tmp_path / "look").iterdir()
    assert "1 exported" in said.out
    assert f"eye.png: held back as {preview.stem}" in said.err
    assert not list(tmp_path.glob(f"a/*/{preview.name}"))
    assert np.array_equal(read_photo(preview)[305:315, 205:295], small[305:315, 205:295])
    assert run(*command, tmp_path / "b", "--release", preview.stem) == 0
    assert len(table(tmp_path / "b/manifest.csv")) == 2
