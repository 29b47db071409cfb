import pytest

from drusenstudio.exchange.importing.matching import Matches, parts_of


@pytest.mark.parametrize(
    ("photos", "listed", "expected"),
    [
        ("a/OD.jpg", "od", "od"),
        ("a/OD.jpg", "C:\\clinic\\OD.JPG", "C:\\clinic\\OD.JPG"),
        ("a/1.2.3", "1.2 1.2.3", "1.2.3"),
        ("a/OD.jpg b/OD.jpg", "OD.jpg", "? ?"),
        ("a/OD.jpg b/OD.jpg", "a/OD.jpg", "a/OD.jpg -"),
        ("a/OD.jpg b/OD.jpg", "a/OD.jpg OD.jpg", "a/OD.jpg OD.jpg"),
        ("a/OD.jpg a/OD.png", "OD.png", "- OD.png"),
        ("a/OD.jpg", "x/OD.jpg y/OD.jpg", "?"),
        ("a/visit/OD.jpg b/visit/OD.jpg", "visit/OD.jpg", "? ?"),
        ("a/visit/OD.jpg", "b/visit/OD.jpg", "-"),
        ("moved/away/OD.jpg", "b/OD.jpg", "-"),
        ("a/visit/OD.jpg", "b/baseline/OD.jpg", "-"),
        ("a/0043/OD.jpg", "0042/OD.jpg", "-"),
        ("a/OD.jpg a/OD.jpg", "OD.jpg", "? ?"),
    ],
)
def test_a_listed_path_goes_to_one_photograph_or_to_none(tmp_path, photos, listed, expected):
    """In `expected`, ? is a photograph that is refused as unclear, and - one with no match."""
    for patient in "ab":
        (tmp_path / patient / "visit").mkdir(parents=True)
    photos, listed = [tmp_path / one for one in photos.split()], listed.split()
    matches = Matches(photos, list(map(parts_of, listed)))
    found = {photo: listed[place] for photo, place in matches.found.items()}
    found |= dict.fromkeys(matches.unclear, "?")
    assert [found.get(photo, "-") for photo in photos] == expected.split()
