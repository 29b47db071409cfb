"""ImageJ's ROIs, ilastik's HDF5 and our own unapproved predictions."""

import json

import h5py
import numpy as np
import pytest
from roifile import ROI_TYPE, ImagejRoi, roiwrite

from drusenstudio import Study
from drusenstudio.errors import InputError, UnclearMasksError
from drusenstudio.exchange.exporting.dataset import Options
from drusenstudio.exchange.exporting.export import export
from drusenstudio.exchange.importing.masks.mask_set import MaskSet
from drusenstudio.exchange.importing.masks.meanings import Meanings
from tests.fundus.pictures import eye, saved
from tests.helpers import dice, spot

SHAPE = 448, 576
DRUSE = spot(SHAPE, 200, 300, 20)


def drusen_in(masks, mapping=None):
    photo = masks.parent / "photos/OD.jpg"
    found = MaskSet(masks, [photo], Meanings(mapping or {}))
    found.require_meanings()
    return found.read(photo, SHAPE).lesions["drusen"]


@pytest.fixture
def masks(tmp_path):
    (tmp_path / "drawn/OD").mkdir(parents=True)
    return tmp_path / "drawn"


def box(kind, top, left, side, name=""):
    return ImagejRoi(
        roitype=kind, top=top, left=left, bottom=top + side, right=left + side, name=name
    )


@pytest.mark.parametrize("name", ["OD.zip", "OD_RoiSet.zip", "OD/RoiSet.zip"])
def test_a_set_of_rois_is_read_once_its_unnamed_ones_have_a_meaning(masks, name):
    triangle = ImagejRoi.frompoints([[10, 10], [50, 10], [10, 50]], name="drusen-1")
    disc = box(ROI_TYPE.RECT, 300, 20, 60, "optic disc")
    roiwrite(masks / name, [box(ROI_TYPE.OVAL, 180, 280, 41, "0200-0300"), triangle, disc])
    with pytest.raises(UnclearMasksError, match="unnamed"):
        drusen_in(masks)
    found = drusen_in(masks, {"unnamed": "drusen"})
    assert found[:100].sum() == pytest.approx(800, rel=0.05)
    assert dice(found[100:], DRUSE[100:]) > 0.96


def test_a_composite_roi_keeps_its_holes_and_islands(masks):
    def ring(low, high):
        return [0, low, low, 1, high, low, 1, high, high, 1, low, high, 4]

    roi = box(ROI_TYPE.RECT, 10, 10, 100, "drusen")
    roi.multi_coordinates = np.float32(ring(10, 50) + ring(20, 30) + ring(100, 110))
    roi.shape_roi_size = len(roi.multi_coordinates)
    roi.tofile(masks / "OD.roi")
    found = drusen_in(masks)
    assert (found.sum(), found[25, 25], found[105, 105]) == (1600, False, True)


@pytest.mark.parametrize(
    ("name", "values", "axes"),
    [
        ("Probabilities", np.float32(np.dstack([0.2 + 0.7 * DRUSE, 0.8 - 0.7 * DRUSE])), "yxc"),
        ("Simple Segmentation", np.uint8(2 - DRUSE)[..., None], "yxc"),
        ("Simple Segmentation", np.uint8(2 - DRUSE).T[None, None], "tcxy"),
    ],
)
def test_ilastiks_export_is_read_once_its_class_is_named(masks, name, values, axes):
    with h5py.File(masks / f"OD_{name}.h5", "w") as file:
        stored = file.create_dataset("exported_data", data=values, compression="gzip")
        stored.attrs["axistags"] = json.dumps({"axes": [{"key": key} for key in axes]})
    with pytest.raises(UnclearMasksError):
        drusen_in(masks)
    assert np.array_equal(drusen_in(masks, {"1": "drusen"}), DRUSE)


@pytest.mark.parametrize("name", ["OD.h5", "OD.roi", "OD.zip"])
def test_a_damaged_file_is_named(masks, name):
    (masks / name).write_bytes(b"Iout" + bytes(9))
    with pytest.raises(InputError, match=name):
        drusen_in(masks)


@pytest.fixture(scope="module")
def half_approved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("half")
    with Study.create(folder / "study") as study:
        for name in ("soft", "hard"):
            photo = study.add_photo(saved(folder / f"{name}.png", eye(name)))
            study.paint(photo, DRUSE, "drusen")
        study.approve(photo)
        yield study


@pytest.mark.parametrize(
    ("form", "place"), [("masks", "masks"), ("masks", ""), ("coco", ""), ("dicom-seg", "")]
)
def test_our_own_predictions_are_asked_about(half_approved, tmp_path, form, place):
    export(half_approved, form, out := tmp_path / "out", Options(unapproved=True, identified=True))
    approved, predicted = sorted((out / "images").iterdir())

    def read(mapping):
        found = MaskSet(out / place, [approved, predicted], Meanings(mapping))
        found.require_meanings()
        graded = (found.read(photo, SHAPE) for photo in (approved, predicted))
        return [one and bool(one.lesions["drusen"][DRUSE].all()) for one in graded]

    for mapping in ({}, {"drusen": "drusen"}):
        with pytest.raises(UnclearMasksError, match=r"unapproved drusen \(1 mask"):
            read(mapping)
    assert read({"unapproved": "left out"}) == [True, None]
    assert read({"unapproved drusen": "drusen"}) == [True, True]
