import sys

import numpy as np
import pytest
from PIL import Image

from drusenstudio import Study
from drusenstudio.cli.display import QT_PACKAGES
from drusenstudio.fundus.masks import marks_as_png
from tests.helpers import MASKS, SAMPLES, dice, planted, python, run, spot, table


def test_add_train_and_segment_agree_with_the_api(tmp_path, capsys):
    folder, out = tmp_path / "study", tmp_path / "out"
    assert run("add", folder, SAMPLES["soft"], "--masks", MASKS, "--grader", "O'Grader") == 0
    assert run("train", folder) == 0
    assert "Retrained cluster 1" in capsys.readouterr().out
    with Study.open(folder) as study:  # segment only reads, so it runs beside a writer
        assert (
            run("segment", SAMPLES["soft"], SAMPLES["confluent"], "--study", folder, "--out", out)
            == 0
        )
        known, new = study.photos[0], study.add_photo(SAMPLES["confluent"])
        assert study.approval(known).grader == "O'Grader"
        masks = [
            np.asarray(Image.open(out / "masks" / f"{SAMPLES[n].stem}.png"))
            for n in ("soft", "confluent")
        ]
        assert np.array_equal(masks[0], planted(known) * 255)
        assert np.array_equal(masks[1], (study.predict(new) > 0.5) * 255)
    assert dice(masks[1] > 0, planted(new)) > 0.7
    rows = table(out / "measurements.csv")
    assert [(row["photo"], row["status"]) for row in rows] == [
        (str(SAMPLES["soft"]), "approved"),
        (str(SAMPLES["confluent"]), "unapproved"),
    ]
    assert len(list((out / "overlays").iterdir())) == 2


@pytest.mark.parametrize("command", ["add", "segment"])
def test_a_bad_file_is_named_and_the_rest_go_on(tmp_path, capsys, command):
    (tmp_path / "bad.jpg").write_text("words")
    files = [tmp_path / "bad.jpg", SAMPLES["soft"]]
    rest = [tmp_path / "out", *files] if command == "add" else [*files, "--out", tmp_path / "out"]
    assert run(command, *rest) == 1
    assert "bad.jpg: not a" in capsys.readouterr().err
    assert len(list(tmp_path.glob("out/*s/*.jpg"))) == 1


def test_evaluate_never_learns_from_the_subject_it_scores(tmp_path, capsys):
    # One subject's masks say that nothing is a druse, and the other's are true.
    (tmp_path / "masks").mkdir()
    for name, factor in (("soft", 1), ("confluent", 0)):
        mask = np.asarray(Image.open(MASKS / f"{SAMPLES[name].stem}.png")) * np.uint8(factor)
        Image.fromarray(mask).save(tmp_path / "masks" / f"{SAMPLES[name].stem}.png")
    (tmp_path / "who.csv").write_text(
        f"photo,subject\n{SAMPLES['soft']},a\n{SAMPLES['confluent']},b\n"
    )
    command = ["evaluate", SAMPLES["soft"], SAMPLES["confluent"], "--masks", tmp_path / "masks"]
    assert run(*command, "--subjects", tmp_path / "who.csv", "--out", tmp_path) == 0
    soft = table(tmp_path / "scores.csv")[0]
    assert float(soft["starter_dice"]) > 0.7
    assert float(soft["taught_dice"]) < 0.35
    assert run(*command) == 0
    assert "withheld" in capsys.readouterr().out.splitlines()[-1]


def test_missing_qt_libraries_give_the_install_line(monkeypatch, capsys, tmp_path):
    monkeypatch.setitem(sys.modules, "PySide6", None)
    assert run("demo", "--out", tmp_path) == 1
    assert f"sudo apt-get install {QT_PACKAGES}" in capsys.readouterr().err


def test_help_loads_no_heavy_library():
    code = "import sys, drusenstudio.cli.main as m; m.build_parser(); print(*sys.modules)"
    with python(code) as process:
        loaded = process.stdout.read().split()
    assert "argparse" in loaded
    assert not {"numpy", "PySide6"}.intersection(loaded)


def test_a_blinded_grader_does_not_blind_the_command_line(study, photo, tmp_path):
    study.paint(photo, mark := spot(photo.shape, 700, 500), "drusen")
    expected = study.predict(photo) > 0.5
    study.grader, study.blinded = "B", True
    assert run("segment", SAMPLES["soft"], "--study", study.folder, "--out", tmp_path / "a") == 0
    assert (
        run("export", study.folder, "--format", "masks", "--unapproved", "--out", tmp_path / "b")
        == 0
    )
    masks = [np.asarray(Image.open(file)) > 0 for file in tmp_path.glob("[ab]/masks/*")]
    assert [np.array_equal(mask, expected) for mask in masks] == [True, True]
    assert expected.sum() > 2 * mark.sum()


def test_a_mistyped_folder_of_masks_leaves_no_study(tmp_path):
    assert run("add", tmp_path / "study", SAMPLES["soft"], "--masks", tmp_path / "absent") == 1
    assert not (tmp_path / "study").exists()


def test_evaluate_leaves_out_what_cannot_be_graded(tmp_path, study, photo):
    marks = planted(photo).astype(np.uint8)
    marks[:, 560:] = 3
    (tmp_path / "masks").mkdir()
    (tmp_path / f"masks/{SAMPLES['soft'].stem}.png").write_bytes(marks_as_png(marks))
    assert run("evaluate", SAMPLES["soft"], "--masks", tmp_path / "masks", "--out", tmp_path) == 0
    expected = dice(study.predict(photo)[:, :560] > 0.5, planted(photo)[:, :560])
    assert float(table(tmp_path / "scores.csv")[0]["starter_dice"]) == pytest.approx(expected, 1e-4)
