"""Our own exports import again, whole."""

import numpy as np
import pytest

from drusenstudio import Study
from drusenstudio.exchange.exporting.dataset import Options
from drusenstudio.exchange.exporting.export import export
from drusenstudio.exchange.importing.adding import add_photos
from tests.helpers import SAMPLES, planted, spot

OWN = "Soft / atrophy?"


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    """Two photographs that are graded for different lesions, which overlap or are absent."""
    with Study.create(tmp_path_factory.mktemp("graded") / "study") as study:
        first, second = (study.add_photo(SAMPLES[name]) for name in ("soft", "hard"))
        for lesion in (OWN, "haemorrhage"):
            study.add_lesion(lesion)
        masks = {"drusen": planted(first), OWN: spot(first.shape, 450, 570, 90)}
        study.grading.import_masks(first, masks, spot(first.shape, 700, 500, 40))
        study.grading.import_masks(second, {"haemorrhage": np.zeros(second.shape, bool)})
        yield study


@pytest.mark.parametrize(
    ("form", "masks"), [("masks", "masks"), ("coco", "annotations.json"), ("dicom-seg", ".")]
)
def test_every_lesion_comes_back_and_no_other(graded, study, tmp_path, form, masks):
    export(graded, form, out := tmp_path / "out", Options(identified=True))
    added = add_photos(study, [out], out / masks)
    assert (added.failures, added.notes) == ([], [])
    for before, after in zip(graded.photos, added.photos, strict=True):
        sent, back = graded.approval(before), study.approval(after)
        assert back.lesions.keys() == sent.lesions.keys()
        assert all(np.array_equal(back.marks(one), sent.marks(one)) for one in sent.lesions)
