import json
import shutil
from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from drusenstudio.exchange.importing.adding import add_photos
from drusenstudio.exchange.importing.describing import add_details
from drusenstudio.exchange.inputs import find_photos, unique_stems
from tests.helpers import MASKS, SAMPLES, planted

PARTS = st.sampled_from(["a", "A", "b", "a_b", "a_b_2", "b_a"])


@given(st.lists(st.tuples(PARTS, PARTS, st.sampled_from(["jpg", "png"])), unique=True))
def test_no_two_outputs_share_a_name(parts):
    stems = unique_stems([Path(folder, f"{stem}.{suffix}") for folder, stem, suffix in parts])
    assert len({stem.casefold() for stem in stems}) == len(parts)


def put(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


def test_repeated_names_find_their_own_masks(study, tmp_path):
    for name in ("soft", "healthy"):
        put(SAMPLES[name], tmp_path / "in" / name / "eye.jpg")
        put(MASKS / f"{SAMPLES[name].stem}.png", tmp_path / "masks" / name / "eye.png")
    healthy, soft = add_photos(study, [tmp_path / "in"], tmp_path / "masks").photos
    assert study.approval(soft).mask().any()
    assert not study.approval(healthy).mask().any()


def test_a_neighbouring_patients_mask_and_details_are_not_borrowed(study, tmp_path):
    for name in ("soft", "healthy"):
        put(SAMPLES[name], tmp_path / "in" / name / "eye.jpg")
    put(MASKS / f"{SAMPLES['soft'].stem}.png", tmp_path / "masks/soft/eye.png")
    (tmp_path / "who.csv").write_text("photo,subject\nsoft/eye.jpg,7\n")
    add_photos(study, [tmp_path / "in/healthy"], tmp_path / "masks", details=tmp_path / "who.csv")
    assert [(row.status, row.subject) for row in study.library.listing()] == [("new", "")]


def test_one_mask_is_not_given_to_two_photographs(study, tmp_path):
    for name in ("soft", "healthy"):
        put(SAMPLES[name], tmp_path / "in" / name / "eye.jpg")
    put(MASKS / f"{SAMPLES['soft'].stem}.png", tmp_path / "masks/eye.png")
    added = add_photos(study, [tmp_path / "in"], tmp_path / "masks")
    assert (added.masks, len(added.failures)) == (0, 2)


def test_the_same_picture_filed_under_another_subject_is_refused(study, tmp_path):
    for name in "ab":
        put(SAMPLES["soft"], tmp_path / f"in/{name}.jpg")
    (tmp_path / "who.csv").write_text("photo,subject\na,1\nb,2\n")
    (failure,) = add_photos(study, [tmp_path / "in"], details=tmp_path / "who.csv").failures
    assert "another subject" in failure
    assert [row.subject for row in study.library.listing()] == ["1"]


def test_a_table_goes_on_past_a_refused_row_and_names_what_it_did_not_use(study, photo, tmp_path):
    study.approve(photo)
    other = study.add_photo(SAMPLES["hard"])
    rows = f"photo,um_per_px,patient\n{photo.name},11,1\n{other.name},12,2\nabsent.jpg,13,3\n"
    (tmp_path / "scales.csv").write_text(rows)
    added = add_details(study, tmp_path / "scales.csv")
    assert study.library.details(other).um_per_px == 12
    assert ["Reopen" in one for one in added.failures] == [True]
    assert [note.rpartition(": ")[2] for note in added.notes] == ["absent.jpg", "patient"]


def test_a_mask_does_not_replace_a_grading_that_was_approved_here(study, photo):
    study.approve(photo)
    (failure,) = add_photos(study, [SAMPLES["soft"]], MASKS).failures
    assert "Reopen" in failure
    assert len(study.grading.approvals(photo)) == 1


def test_a_folder_gives_unreadable_pictures_to_be_named_but_no_earlier_results(tmp_path):
    for name in ("eye.heic", "notes.txt", "run/masks/a.png", "run/overlays/a.jpg"):
        put(SAMPLES["soft"], tmp_path / name)
    (tmp_path / "run/measurements.csv").write_text("photo,status,model,withheld,mask\n")
    assert find_photos([tmp_path]) == [tmp_path / "eye.heic"]


def test_a_coco_file_in_one_patients_folder_is_not_for_another(study, tmp_path):
    content = {
        "images": [{"id": 1, "file_name": "eye.jpg", "height": 896, "width": 1152}],
        "categories": [{"id": 1, "name": "drusen"}],
        "annotations": [],
    }
    (tmp_path / "masks/42/annotations").mkdir(parents=True)
    (tmp_path / "masks/42/annotations/all.json").write_text(json.dumps(content))
    for patient, name in (("43", "soft"), ("42", "healthy")):
        put(SAMPLES[name], tmp_path / "in" / patient / "eye.jpg")
        add_photos(study, [tmp_path / "in" / patient], tmp_path / "masks")
    assert [row.status for row in study.library.listing()] == ["new", "approved"]


def test_a_mask_and_row_for_an_absent_patient_go_to_nobody_and_both_sides_are_named(
    study, tmp_path
):
    for patient, name in (("a", "soft"), ("b", "healthy")):
        put(SAMPLES[name], tmp_path / "in" / patient / "OD.jpg")
    for patient in "ac":
        put(MASKS / f"{SAMPLES['soft'].stem}.png", tmp_path / "masks" / patient / "OD.png")
    (tmp_path / "who.csv").write_text("photo,subject\na/OD,1\nc/OD,3\nTotal,2\n")
    added = add_photos(study, [tmp_path / "in"], tmp_path / "masks", details=tmp_path / "who.csv")
    listing = [(row.status, row.subject) for row in study.library.listing()]
    assert listing == [("approved", "1"), ("new", "")]
    notes = "\n".join(added.notes).replace("\\", "/")
    assert (notes.count("b/OD.jpg"), notes.count("c/OD"), notes.count("row of totals")) == (2, 2, 1)


def test_masks_may_lie_beside_their_photographs(study, tmp_path):
    put(SAMPLES["soft"], tmp_path / "in/eye.jpg")
    put(MASKS / f"{SAMPLES['soft'].stem}.png", tmp_path / "in/eye_mask.png")
    added = add_photos(study, [tmp_path / "in"], tmp_path / "in")
    assert (added.masks, added.failures) == (1, [])


def test_another_lesions_mask_leaves_drusen_not_graded_or_as_they_were_approved(study, photo):
    study.approve(photo)
    drusen = study.approval(photo).mask()
    added = add_photos(study, [SAMPLES["soft"], SAMPLES["hard"]], MASKS, lesion="haemorrhage")
    assert list(study.approval(added.photos[0]).lesions) == ["haemorrhage"]
    assert np.array_equal(study.approval(photo).mask(), drusen)
    assert np.array_equal(study.approval(photo).mask("haemorrhage"), planted(photo))
