import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from scipy.special import logit
from skimage.data import astronaut

from drusenstudio.glaucoma.model import GlaucomaModel
from tests.glaucoma.cohorts import COHORT, examined_once, small_cohort  # noqa: F401
from tests.helpers import SAMPLES, run, table

pytestmark = pytest.mark.usefixtures("examined_once")
GENOTYPES = "--genotypes", COHORT / "genotypes.csv"
PHOTOS = sorted(COHORT.glob("*.jpg"))


def score(out, *given):
    assert run("glaucoma", "score", *given, "--out", out / "s.csv") == 0
    return table(out / "s.csv")


def test_a_photograph_and_a_crop_get_a_risk_and_anything_else_a_reason(tmp_path):
    Image.fromarray(astronaut()).save(tmp_path / "portrait.png")
    *eyes, portrait = score(tmp_path, SAMPLES["healthy"], PHOTOS[0], tmp_path / "portrait.png")
    for eye in eyes:
        assert 0 < float(eye["risk_low"]) < float(eye["risk"]) < float(eye["risk_high"]) < 1
    assert float(eyes[0]["risk"]) < 0.044 < float(eyes[1]["risk"])
    assert (portrait["risk"], portrait["score"]) == ("", "")
    assert "not a fundus" in portrait["withheld"]


def test_the_prevalence_moves_the_odds_and_not_the_referral(tmp_path):
    (low,), (high,) = (score(tmp_path, PHOTOS[0], "--prevalence", x) for x in (0.1, 0.5))
    assert logit(float(high["risk"])) - logit(float(low["risk"])) == pytest.approx(2.197, abs=0.01)
    assert low["above_threshold"] == high["above_threshold"]


def test_a_trained_model_scores_new_eyes_and_holds_no_identifiers(tmp_path):
    model = tmp_path / "m.npz"
    assert run("glaucoma", "train", small_cohort(tmp_path), *GENOTYPES, "--out", model) == 0
    risks = np.array([float(x["risk"]) for x in score(tmp_path, *PHOTOS[24:30], "--model", model)])
    assert risks[::2].mean() > 1.5 * risks[1::2].mean()
    with np.load(model) as stored:
        assert "simulated SNPs" in str(stored["header"])
        assert "simulated_0" not in str(stored["header"])
        assert not any(178 in array.shape for array in stored.values())


def test_photographs_and_labels_alone_train_a_plain_svm_without_their_copies(tmp_path, capsys):
    cohort, copy = small_cohort(tmp_path), shutil.copy(PHOTOS[0], tmp_path)
    rows = cohort.read_text()
    cohort.write_text(f"{rows}{copy},1,again,")
    assert run("glaucoma", "train", cohort, "--out", tmp_path / "m.npz") == 0
    said = capsys.readouterr()
    assert "Plain SVM trained on 24 photographs" in said.out
    assert "it is a copy of" in said.err
    assert run("glaucoma", "evaluate", cohort, "--out", tmp_path, "--rounds", 1) == 0
    assert [row["method"] for row in table(tmp_path / "results.csv")] == ["IOP", "SVM"]
    cohort.write_text(f"{rows}{copy},0,again,")
    assert run("glaucoma", "train", cohort, "--out", tmp_path / "m.npz") == 1
    assert "with the other label" in capsys.readouterr().err


def test_evaluate_writes_the_papers_table_and_curves(tmp_path, capsys):
    given = small_cohort(tmp_path, 30), *GENOTYPES
    assert run("glaucoma", "evaluate", *given, "--out", tmp_path, "--rounds", 1) == 0
    rows = {row["method"]: row for row in table(tmp_path / "results.csv")}
    assert list(rows) == ["IOP", "SVM", "KCCA", "SVM-2K", "SVM+", "SVM+ (printed)"]
    assert float(rows["SVM+"]["auc_mean"]) > float(rows["IOP"]["auc_mean"])
    assert "SVM+ (printed)" in capsys.readouterr().out
    assert "SVM-2K" in "".join(ElementTree.parse(tmp_path / "roc.svg").getroot().itertext())


def test_a_column_can_be_the_privileged_data_for_the_papers_own_features(tmp_path):
    given = COHORT / "cohort.csv", "--privileged", "iop", "--whole-grid", "--rounds", 1
    assert run("glaucoma", "evaluate", *given, "--out", tmp_path) == 0
    assert float(table(tmp_path / "results.csv")[4]["auc_mean"]) > 0.6


def test_calibrating_names_a_bad_file_and_counts_a_copy_once(tmp_path, capsys):
    (tmp_path / "bad.jpg").write_text("words")
    given = tmp_path / "bad.jpg", shutil.copy(PHOTOS[0], tmp_path), *PHOTOS[:30]
    assert run("glaucoma", "calibrate", *given, "--out", tmp_path / "m.npz") == 1
    assert "bad.jpg" in capsys.readouterr().err
    assert "Calibrated on 30" in str(GlaucomaModel.load(tmp_path / "m.npz"))


def test_simulating_never_replaces_the_cohort(tmp_path):
    cohort = shutil.copy(COHORT / "cohort.csv", tmp_path)
    assert run("glaucoma", "simulate", cohort, "--out", cohort) == 1
    assert table(tmp_path / "cohort.csv") == table(COHORT / "cohort.csv")
