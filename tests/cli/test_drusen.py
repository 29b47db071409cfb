import sys

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from drusenstudio import Study
from drusenstudio.cli.console import check_output_file
from drusenstudio.cli.display import QT_PACKAGES
from drusenstudio.errors import InputError
from tests.helpers import FIXTURES, MASKS, SAMPLES, dice, planted, python, run, spot, table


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
    # One subject's masks are drawn far too wide, and the other's are true.
    (tmp_path / "masks").mkdir()
    for name, side in (("soft", 1), ("confluent", 15)):
        mask = np.asarray(Image.open(MASKS / f"{SAMPLES[name].stem}.png"))
        mask = ndimage.maximum_filter(mask, side)
        Image.fromarray(mask).save(tmp_path / "masks" / f"{SAMPLES[name].stem}.png")
    (tmp_path / "who.csv").write_text(
        f"photo,subject\n{SAMPLES['soft']},a\n{SAMPLES['confluent']},b\n"
    )
    command = ["evaluate", SAMPLES["soft"], SAMPLES["confluent"], "--masks", tmp_path / "masks"]
    assert run(*command, "--subjects", tmp_path / "who.csv", "--out", tmp_path) == 0
    soft = table(tmp_path / "scores.csv")[0]
    assert float(soft["starter_dice"]) > 0.7
    assert float(soft["taught_dice"]) < float(soft["starter_dice"]) - 0.2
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
    options = "--study", study.folder, "--as-trained"
    assert run("segment", SAMPLES["soft"], *options, "--out", tmp_path / "a") == 0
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
    marks = planted(photo) * np.uint8(255)
    marks[:, 560:] = 128
    (tmp_path / "masks").mkdir()
    Image.fromarray(marks).save(tmp_path / f"masks/{SAMPLES['soft'].stem}.png")
    assert run("evaluate", SAMPLES["soft"], "--masks", tmp_path / "masks", "--out", tmp_path) == 0
    expected = dice(study.predict(photo)[:, :560] > 0.5, planted(photo)[:, :560])
    assert float(table(tmp_path / "scores.csv")[0]["starter_dice"]) == pytest.approx(expected, 1e-4)


def test_unclear_masks_add_nothing_until_they_are_mapped(tmp_path, capsys):
    true = np.asarray(Image.open(MASKS / f"{SAMPLES['soft'].stem}.png")) > 0
    Image.fromarray((2 - true).astype(np.uint8)).save(
        mask := tmp_path / f"{SAMPLES['soft'].stem}.png"
    )
    command = "add", tmp_path / "study", SAMPLES["soft"], "--masks", mask
    assert (run(*command), (tmp_path / "study").exists()) == (1, False)
    assert "--map 1=MEANING" in capsys.readouterr().err
    assert run(*command, "--map", "1=drusen") == 0
    assert "1 = drusen; 2 = background" in capsys.readouterr().out


def test_another_lesion_is_segmented_only_once_it_has_been_learnt(tmp_path, capsys):
    folder, out, lesion = tmp_path / "study", tmp_path / "out", ("--lesion", "haemorrhage")
    assert run("add", folder, SAMPLES["soft"], "--masks", MASKS, *lesion) == 0
    command = "segment", SAMPLES["confluent"], "--out", out, *lesion
    for options, cause in (
        ((), "needs a --study"),
        (("--study", folder), "a retrain is due"),
        (("--study", folder, "--as-trained"), "has not learnt haemorrhage"),
    ):
        assert run(*command, *options) == 1
        assert cause in capsys.readouterr().err
    assert run("train", folder) == 0
    assert run(*command, "--study", folder) == 0
    (row,) = table(out / "measurements.csv")
    assert (row["lesion"], "beckman_stage" in row) == ("haemorrhage", False)
    with Study.open(folder) as study:
        expected = study.predict(study.add_photo(SAMPLES["confluent"]), "haemorrhage") > 0.5
    assert np.array_equal(np.asarray(Image.open(out / row["mask"])) > 0, expected)
    assert run("evaluate", SAMPLES["confluent"], "--masks", out / "masks", *lesion) == 0
    assert "Starter model: none for haemorrhage" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("key STUDY --out OUT/x.csv", "x.csv"),
        ("history STUDY --out OUT/x.txt", "x.txt"),
        ("pack export STUDY --out OUT/x.npz", "x.npz"),
        ("glaucoma score PHOTO --out OUT/x.csv", "x.csv"),
        ("glaucoma simulate COHORT --out OUT/x.csv", "x.csv"),
        ("evaluate PHOTO --masks MASKS --out OUT", "scores.csv"),
    ],
)
def test_out_replaces_our_own_result_and_nothing_else(tmp_path, taught, capsys, command, name):
    places = {"STUDY": taught, "PHOTO": SAMPLES["soft"], "MASKS": MASKS}
    places["COHORT"] = MASKS.parent / "cohort/cohort.csv"
    words = [places.get(word, word.replace("OUT", str(tmp_path))) for word in command.split()]
    assert run(*words) == 0
    file = tmp_path / name
    check_output_file(file, ".npz" if name.endswith(".npz") else ".csv")
    file.write_bytes(theirs := b"photo,score,my notes\na.jpg,1,see again\n")
    assert (run(*words), file.read_bytes()) == (1, theirs)
    assert "no earlier result" in capsys.readouterr().err


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    folder = tmp_path_factory.mktemp("taught") / "study"
    assert run("add", folder, SAMPLES["soft"], "--masks", MASKS) == 0
    return folder


def test_a_released_model_and_pack_are_ours_and_another_archive_is_not(tmp_path):
    for name in ("model.npz", "pack.npz"):
        check_output_file(FIXTURES / name, ".npz")
    np.savez(tmp_path / "own.npz", header=np.arange(3))
    with pytest.raises(InputError, match="no earlier result"):
        check_output_file(tmp_path / "own.npz", ".npz")


def test_glaucoma_evaluate_keeps_a_users_own_results(tmp_path, capsys):
    (tmp_path / "results.csv").write_text("method,mine\n")
    assert run("glaucoma", "evaluate", MASKS.parent / "cohort/cohort.csv", "--out", tmp_path) == 1
    assert "results.csv: it would be overwritten" in capsys.readouterr().err
