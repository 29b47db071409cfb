import pytest

from tests.helpers import planted, run, table


@pytest.fixture
def graded(study, photo):
    for grader in ("Ann", "Bo"):
        study.grader = grader
        study.grading.import_mask(photo, planted(photo))
    study.observe(photo, pigment=True)
    study.close()
    return study.folder


def test_agreement_prints_its_figures_or_the_graders_names(graded, capsys):
    assert run("agreement", graded, "ann", "Bo") == 0
    assert "Dice: 1.000 (n=1)" in capsys.readouterr().out
    assert run("agreement", graded, "Ann", "Cy") == 1
    assert "The graders are Ann, Bo." in capsys.readouterr().err


def test_history_says_who_did_what(graded, tmp_path):
    assert run("history", graded, "--out", tmp_path / "history.csv") == 0
    assert [
        (row["grader"], row["action"], row["detail"]) for row in table(tmp_path / "history.csv")
    ][1:] == [
        ("Ann", "approve", "drusen: imported"),
        ("Bo", "approve", "drusen: imported"),
        ("Bo", "observe", "pigment: True"),
        ("Bo", "approve", "amended: pigment"),
    ]


@pytest.mark.parametrize("command", ["key", "history", "pack export"])
def test_an_output_never_replaces_the_study_or_a_photograph(graded, command):
    for file in (graded / "study.sqlite", *graded.glob("photos/*")):
        before = file.read_bytes()
        assert run(*command.split(), graded, "--out", file) == 1
        assert file.read_bytes() == before


def test_segment_does_not_replace_an_exports_table(graded, tmp_path):
    assert run("export", graded, "--format", "csv", "--out", tmp_path / "out") == 0
    assert run("segment", graded / "photos", "--out", tmp_path / "out") == 1
    assert table(tmp_path / "out/measurements.csv")[0]["grader"] == "Ann"
