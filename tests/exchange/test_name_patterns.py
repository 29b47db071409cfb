import shutil
from pathlib import Path

import pytest

from drusenstudio import Study, add_photos
from drusenstudio.errors import InputError
from drusenstudio.exchange.importing.describing import add_named_details
from drusenstudio.exchange.importing.name_guessing import guess_pattern
from drusenstudio.exchange.importing.name_patterns import NamePattern
from tests.helpers import SAMPLES, run

USUAL = "{subject}_{eye}_visit{visit}"


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        (USUAL, "D07_OS_visit2.jpg", "D07 left 2"),
        (USUAL + ".jpg", "site_A_07_od_Visit10.PNG", "site_A_07 right 10"),
        ("{subject}/{date}/{eye}*", "in/007/2024_02_01/R (2).tif", "007 right 2024-02-01"),
        (r"{subject}\{subject}-{visit}", "a-1/a-1-m6.jpg", "a-1 m6"),
        ("{subject} {day}.{month}.{year}", "P1 1.02.2024.jpg", "P1 2024-02-01"),
        ("*_{subject}_{eye}", "x_(a+b)_LE.dcm", "(a+b) left"),
        (USUAL, "D07_OU_visit2.jpg", ""),
        (USUAL, "_OD_visit2.jpg", ""),
        ("{subject}/{subject}_{eye}", "P1/P2_OD.jpg", ""),
        ("{subject}_{date}", "P1_20230231.jpg", ""),
    ],
)
def test_a_name_gives_its_details(pattern, path, expected):
    assert " ".join((NamePattern(pattern).read(Path(path)) or {}).values()) == expected


@pytest.mark.parametrize("pattern", ["{subject}_{visit}", "{subject}_*", "*{subject}"])
def test_a_name_that_could_be_two_subjects_is_not_guessed(pattern):
    with pytest.raises(InputError, match=r"the subject could be .* more than one way"):
        NamePattern(pattern).read(Path("A_1_2.jpg"))


@pytest.mark.parametrize("pattern", ["", "*", "{patient}", "{subject", "{subject}_{year}"])
def test_a_bad_pattern_is_refused(pattern):
    with pytest.raises(InputError, match="the pattern"):
        NamePattern(pattern)


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        ("a/D1_OD_visit1 a/D1_OS_visit1 a/D2_OD_visit2 a/notes", USUAL),
        ("P1/2024-01-05/OD P2/2024-01-05/OD", "{subject}/{date}/{eye}"),
        ("P1/IMG_0001_L P2/IMG_0002_L", "{subject}/*_{eye}"),
        ("P1/field2_OD P2/field2_OD", "{subject}/*_{eye}"),
        ("a/10_left a/10_right a/13_left", "{subject}_{eye}"),
        ("a/IMG_1 a/IMG_2", ""),
        ("a/{x}_OD a/*_OS", "{subject}_{eye}"),
    ],
)
def test_a_pattern_is_proposed(paths, expected):
    assert guess_pattern([Path(f"/data/{path}.jpg") for path in paths.split()]) == expected


def clinic(folder, **files):
    folder.mkdir()
    for name, sample in files.items():
        shutil.copy(SAMPLES[sample], folder / f"{name}.jpg")
    return folder


def test_add_names_what_did_not_match_and_refuses_what_is_ambiguous(tmp_path, capsys):
    photos = clinic(tmp_path / "in", A_1="soft", A_2="soft", B_1_2="hard", stray="healthy")
    assert run("add", tmp_path / "study", photos, "--names", "{subject}-{visit}") == 1
    assert "no name matches" in capsys.readouterr().err
    assert not (tmp_path / "study").exists()
    assert run("add", tmp_path / "study", photos, "--names", "{subject}_{visit}") == 1
    said = "".join(capsys.readouterr())
    assert "could be B or B_1" in said
    assert "which has another visit" in said
    assert f"do not match {{subject}}_{{visit}} (1): {photos / 'stray.jpg'}" in said
    with Study.open(tmp_path / "study") as study:
        assert [(one.subject, one.visit) for one in study.library.listing()] == [
            ("A", "1"),
            ("", ""),
        ]


def test_a_table_adds_to_the_names_but_may_not_contradict_them(study, tmp_path):
    photos = clinic(tmp_path / "in", A_OD="soft", B_OD="hard")
    (table := tmp_path / "t.csv").write_text("photo,subject,visit\nA_OD,a,baseline\nB_OD,C,2\n")
    added = add_photos(study, str(photos), details=table, names="{subject}_{eye}")
    assert [(one.eye, one.visit) for one in study.library.listing()] == [("right", "baseline")]
    assert "its name gives the subject B, but the table C" in added.failures[0]


def test_names_can_be_read_after_adding(study, photo):
    assert add_named_details(study, "simulated_{subject}_{visit}").described == 1
    assert study.library.details(photo).visit == "soft"
