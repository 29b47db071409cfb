import highdicom as hd
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pycocotools.coco import COCO

from drusenstudio import Study
from drusenstudio.exchange.exporting.dataset import Options
from drusenstudio.exchange.exporting.export import export
from drusenstudio.exchange.exporting.formats.masks import folder_name
from drusenstudio.exchange.importing.adding import add_photos
from drusenstudio.names import folded
from tests.helpers import spot, table

OWN = "../出血: é?"
SHAPE = 448, 576
UNSEEN = spot(SHAPE, 350, 250, 20)
GRADED = {
    "all": {
        "drusen": spot(SHAPE, 220, 280, 15),
        "haemorrhage": spot(SHAPE, 225, 290, 15),  # it overlaps the druse
        OWN: np.zeros(SHAPE, bool),
    },
    "bleed": {"haemorrhage": spot(SHAPE, 200, 200)},
}


@pytest.fixture
def exported(study, small, add_pixels, tmp_path):
    """Exports one photograph with three lesions graded, and one with only haemorrhage."""
    for lesion in ("haemorrhage", OWN, "depigmentation"):
        study.add_lesion(lesion)
    for name, pixels in (("all", small), ("bleed", small[:, ::-1])):
        study.grading.import_masks(add_pixels(pixels, f"{name}.png"), GRADED[name], UNSEEN)

    def run(form, unapproved=False):
        export(study, form, tmp_path / "out", Options(unapproved, identified=True))
        return tmp_path / "out"

    return run


def test_each_graded_lesion_has_a_png_and_no_other_does(exported):
    out, found = exported("masks"), {}
    for file in [*out.glob("masks/*"), *out.glob("lesions/*/*")]:
        with Image.open(file) as image:
            lesion, levels = image.text["Lesion"], np.asarray(image)
        assert np.array_equal(levels, 255 * GRADED[file.stem][lesion] + 128 * UNSEEN)
        found.setdefault(file.stem, {})[lesion] = file.relative_to(out).as_posix()
    assert found["bleed"] == {"haemorrhage": "lesions/haemorrhage/bleed.png"}
    assert (found["all"].keys(), found["all"]["drusen"]) == (GRADED["all"].keys(), "masks/all.png")
    rows = table(out / "manifest.csv")
    assert [(row["mask"], row["graded"]) for row in rows] == [
        ("masks/all.png", f"drusen; haemorrhage; {OWN}"),
        ("", "haemorrhage"),
    ]


def test_coco_names_the_lesions_and_says_which_each_image_had_graded(exported):
    coco = COCO(exported("coco") / "annotations.json")
    numbers = {one["name"]: number for number, one in coco.cats.items()}
    assert numbers == {"drusen": 1, "cannot grade": 2, "haemorrhage": 3, OWN: 4}
    for image, graded in zip(coco.imgs.values(), GRADED.values(), strict=True):
        assert image["graded"] == list(graded)
        for name, number in numbers.items():
            instances = coco.loadAnns(coco.getAnnIds(image["id"], number))
            mask = sum(map(coco.annToMask, instances), np.zeros(SHAPE))
            assert (mask == (graded | {"cannot grade": UNSEEN}).get(name, 0)).all()


def test_dicom_has_a_segment_for_each_graded_lesion_even_if_it_is_empty(exported):
    out = exported("dicom-seg")
    for name, graded in GRADED.items():
        found = hd.seg.segread(out / f"segmentations/{name}.dcm")
        labels = [folded(segment.SegmentLabel) for segment in found.SegmentSequence]
        assert labels == [*graded, "cannot grade"]
        assert np.array_equal(found.pixel_array, [*graded.values(), UNSEEN])


def test_a_lesion_that_nobody_has_looked_for_is_no_prediction_of_absence(exported):
    images = COCO(exported("coco", unapproved=True) / "annotations.json").imgs.values()
    assert [image["unapproved"] for image in images] == [[], ["drusen"]]
    assert not any("depigmentation" in image["graded"] for image in images)


@given(st.lists(st.text("aB1 _-./é出", min_size=1, max_size=4) | st.just("NUL"), unique_by=folded))
def test_folder_names_are_safe_and_differ_on_any_file_system(lesions):
    names = [folder_name(lesion) for lesion in lesions]
    assert len(set(names)) == len(names)
    assert all(name.replace("-", "").replace("_", "").isalnum() for name in names)
    assert all(name.isascii() and name == name.lower() and name != "nul" for name in names)


@pytest.mark.parametrize(
    ("form", "masks"),
    [("masks", "masks"), ("coco", "annotations.json"), ("dicom-seg", "segmentations")],
)
def test_another_study_reads_back_the_same_lesions_and_no_others(exported, tmp_path, form, masks):
    out = exported(form)
    with Study.create(tmp_path / "second") as second:
        added = add_photos(second, [out / "images"], out / masks)
        assert (added.failures, len(added.photos)) == ([], 2)
        for photo, graded in zip(added.photos, GRADED.values(), strict=True):
            approval = second.approval(photo)
            assert approval.lesions.keys() == graded.keys()
            assert all(np.array_equal(approval.mask(name), graded[name]) for name in graded)
            assert np.array_equal(approval.ungradable(), UNSEEN)
