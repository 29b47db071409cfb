from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from drusenstudio.exchange.importing.matching import Matches, PhotoIndex, parts_of


def matched(photos, listed):
    photos = [Path("/clinic", one) for one in photos]
    matches = Matches(PhotoIndex(photos), list(map(parts_of, listed)))
    found = {photo: listed[place] for photo, place in matches.found.items()}
    found |= dict.fromkeys(matches.unclear, "?")
    return [found.get(photo, "-") for photo in photos]


@pytest.mark.parametrize(
    ("photos", "listed", "expected"),
    [
        ("a/OD.jpg", "od", "od"),
        ("a/OD.jpg", "A\\OD.JPG", "A\\OD.JPG"),
        ("a/OD.jpg", "/clinic/a/OD.jpg", "/clinic/a/OD.jpg"),
        ("a/OD.jpg", "C:\\other\\OD.JPG", "-"),
        ("a/1.2.3", "1.2 1.2.3", "1.2.3"),
        ("a/OD.jpg b/OD.jpg", "OD.jpg", "? ?"),
        ("a/OD.jpg b/OD.jpg", "a/OD c/OD", "a/OD -"),
        ("a/OD.jpg b/OD.jpg", "a/OD.jpg OD.jpg", "a/OD.jpg ?"),
        ("a/OD.jpg OD.jpg", "a/OD OD", "a/OD OD"),
        ("a/OD.jpg a/OD.png", "OD.png", "- OD.png"),
        ("a/OD.jpg", "OD.png OD.jpg", "OD.jpg"),
        ("a/OD.jpg", "OD OD.jpg", "?"),
        ("a/OD.jpg", "x/OD.jpg y/OD.jpg", "-"),
        ("a/visit/OD.jpg b/visit/OD.jpg", "visit/OD.jpg", "? ?"),
        ("a/visit/OD.jpg", "b/visit/OD.jpg", "-"),
        ("a/images/OD.jpg b/images/OD.jpg", "a/masks/OD", "a/masks/OD -"),
        ("test/images/1.png", "train/masks/1", "-"),
        ("a/0043/OD.jpg", "0042/OD.jpg", "-"),
        ("a/OD.jpg a/OD.jpg", "OD.jpg", "? ?"),
    ],
)
def test_a_listed_path_goes_to_one_photograph_or_to_none(photos, listed, expected):
    """In `expected`, ? is a photograph that is refused as unclear, and - one with no match."""
    assert matched(photos.split(), listed.split()) == expected.split()


FOLDERS = st.lists(st.sampled_from("abc"), max_size=3)
PATHS = st.lists(FOLDERS.map(lambda folders: "/".join([*folders, "OD"])), unique=True)


@given(PATHS, PATHS)
def test_no_match_names_another_folder_or_serves_two_photographs(photos, listed):
    pairs = [
        pair for pair in zip(photos, matched(photos, listed), strict=True) if pair[1] in listed
    ]
    assert all(f"/{photo}".endswith(f"/{path}") for photo, path in pairs)
    assert len({path for _, path in pairs}) == len(pairs)
