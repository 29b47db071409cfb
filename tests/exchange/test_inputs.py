import shutil
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from drusenstudio.exchange.adding import add_photos
from drusenstudio.exchange.inputs import unique_stems
from tests.helpers import MASKS, SAMPLES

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
    assert [(row.status, row.subject) for row in study.listing()] == [("new", "")]


def test_one_mask_is_not_given_to_two_photographs(study, tmp_path):
    for name in ("soft", "healthy"):
        put(SAMPLES[name], tmp_path / "in" / name / "eye.jpg")
    put(MASKS / f"{SAMPLES['soft'].stem}.png", tmp_path / "masks/eye.png")
    added = add_photos(study, [tmp_path / "in"], tmp_path / "masks")
    assert (added.masks, len(added.failures)) == (0, 2)
