import shutil
from xml.etree import ElementTree

import numpy as np
from PIL import Image
from skimage.data import astronaut

from drusenstudio.bundled import SAMPLE_DATA
from drusenstudio.glaucoma.model import GlaucomaModel
from tests.helpers import SAMPLES, run, table

COHORT = SAMPLE_DATA / "cohort"
GIVEN = COHORT / "cohort.csv", "--genotypes", COHORT / "genotypes.csv"


def test_score_withholds_with_a_reason(tmp_path):
    Image.fromarray(astronaut()).save(tmp_path / "portrait.png")
    assert (
        run(
            "glaucoma",
            "score",
            SAMPLES["healthy"],
            tmp_path / "portrait.png",
            "--out",
            tmp_path / "s.csv",
        )
        == 0
    )
    eye, portrait = table(tmp_path / "s.csv")
    assert 0.2 < float(eye["vertical_cdr"]) < 0.7
    assert (eye["risk"], "camera" in eye["withheld"], bool(eye["score"])) == ("", True, True)
    assert (portrait["risk"], portrait["score"]) == ("", "")
    assert "not a fundus" in portrait["withheld"]


def test_a_trained_model_scores_its_camera_and_holds_no_identifiers(tmp_path):
    assert run("glaucoma", "train", *GIVEN, "--out", tmp_path / "m.npz") == 0
    assert (
        run("glaucoma", "score", COHORT, "--model", tmp_path / "m.npz", "--out", tmp_path / "s.csv")
        == 0
    )
    risks = np.array([float(row["risk"]) for row in table(tmp_path / "s.csv")])
    assert risks[::2].mean() > 2 * risks[1::2].mean()
    with np.load(tmp_path / "m.npz") as stored:
        assert "simulated SNPs" in str(stored["header"])
        assert "simulated_0" not in str(stored["header"])
        assert not any(178 in array.shape for array in stored.values())


def test_evaluate_writes_the_papers_table_and_curves(tmp_path, capsys):
    assert run("glaucoma", "evaluate", *GIVEN, "--out", tmp_path, "--rounds", 2) == 0
    rows = {row["method"]: row for row in table(tmp_path / "results.csv")}
    assert list(rows) == ["IOP", "SVM", "KCCA", "SVM-2K", "SVM+", "SVM+ (printed)"]
    assert float(rows["SVM+"]["auc_mean"]) > float(rows["IOP"]["auc_mean"])
    assert "SVM+ (printed)" in capsys.readouterr().out
    assert "SVM-2K" in "".join(ElementTree.parse(tmp_path / "roc.svg").getroot().itertext())


def test_a_column_can_be_the_privileged_data_for_the_papers_own_features(tmp_path):
    given = COHORT / "cohort.csv", "--privileged", "iop", "--whole-grid", "--rounds", 1
    assert run("glaucoma", "evaluate", *given, "--out", tmp_path) == 0
    assert float(table(tmp_path / "results.csv")[4]["auc_mean"]) > 0.6


def test_calibrating_names_a_bad_file_and_goes_on(tmp_path, capsys):
    (tmp_path / "bad.jpg").write_text("words")
    assert (
        run("glaucoma", "calibrate", tmp_path / "bad.jpg", COHORT, "--out", tmp_path / "m.npz") == 1
    )
    assert "bad.jpg" in capsys.readouterr().err
    assert "Calibrated on 48" in str(GlaucomaModel.load(tmp_path / "m.npz"))


def test_simulating_never_replaces_the_cohort(tmp_path):
    cohort = shutil.copy(COHORT / "cohort.csv", tmp_path)
    assert run("glaucoma", "simulate", cohort, "--out", cohort) == 1
    assert table(tmp_path / "cohort.csv") == table(COHORT / "cohort.csv")
