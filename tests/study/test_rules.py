"""How the learner keeps what it knows: one test or more for each rule in docs/methods.md."""

import numpy as np
import pytest
from PIL import Image, ImageFilter
from scipy import ndimage

from drusenstudio import Study, read_photo
from drusenstudio.errors import StudyError
from drusenstudio.learning import samples
from drusenstudio.study.learning import teaching
from tests.helpers import SAMPLES, dice, ensemble_bytes, planted, spot


def teach(study, photo):
    study.paint(photo, planted(photo), "drusen")
    study.paint(photo, spot(photo.shape, 700, 600, 30), "background")
    return study.retrain()


def twin(study, name, tmp_path, brightness):
    """Another photograph of the same eye."""
    file = tmp_path / str(brightness) / SAMPLES[name].name
    file.parent.mkdir()
    Image.fromarray((read_photo(SAMPLES[name]) * brightness).astype(np.uint8)).save(file)
    return study.add_photo(file)


@pytest.fixture
def other(study, photo):
    """A photograph from a second camera."""
    teach(study, photo)
    return study.add_photo(SAMPLES["other"])


def test_1_a_stroke_retrains_the_one_cluster_of_its_photograph(study, photo, other):
    assert teach(study, other) == [study.cluster_of(other)]
    assert study.retrain() == []
    assert sorted(i for one in study.learning.clusters() for i in one.photo_ids) == [
        photo.id,
        other.id,
    ]


def test_2_adding_photographs_changes_no_taught_cluster(study, photo):
    teach(study, photo)
    home, before = study.cluster_of(photo), study.predict(photo)
    profile = study.learning.knowledge().profiles[home].to_bytes()
    added = {name: study.add_photo(file) for name, file in SAMPLES.items()}
    study.learning.regroup()
    assert study.retrain() == []
    assert study.learning.knowledge().profiles[home].to_bytes() == profile
    assert np.array_equal(study.predict(photo), before)
    assert study.cluster_of(added["confluent"]) == study.cluster_of(photo) == home
    assert study.cluster_of(added["other"]) == study.cluster_of(added["other_too"]) != home


def test_3_teaching_leaves_other_clusters_byte_identical(study, photo, other):
    before = ensemble_bytes(study, photo)
    teach(study, other)
    assert ensemble_bytes(study, photo) == before != ensemble_bytes(study, other)


@pytest.mark.parametrize("healthy_eye", ["approved empty", "corrected"])
def test_4_one_eye_without_drusen_leaves_the_others_drusen_alone(study, photo, healthy_eye):
    """Its spots are the very same as the drusen, which is the hardest case."""
    before = (study.predict(photo) > 0.5).sum()
    healthy = study.add_photo(SAMPLES["confluent"])
    assert study.cluster_of(healthy) == study.cluster_of(photo)
    if healthy_eye == "corrected":
        study.paint(healthy, study.predict(healthy) > 0.5, "background")
    else:
        study.grading.import_mask(healthy, np.zeros(healthy.shape, bool))
    study.retrain()
    assert (study.predict(photo) > 0.5).sum() >= 0.9 * before
    assert "held back" in study.learning.model_of(photo).reason


@pytest.mark.parametrize("wider", [False, True])
def test_5_a_graders_way_of_outlining_spreads_within_two_approvals(study, photo, tmp_path, wider):
    change = ndimage.binary_dilation if wider else ndimage.binary_erosion
    before = study.predict(photo) > 0.5
    for brightness in (0.95, 1):
        seen = twin(study, "confluent", tmp_path, brightness)
        study.grading.import_mask(seen, change(study.predict(seen) > 0.5, iterations=2))
    study.retrain()
    after, wanted = (study.predict(photo) > 0.5).sum(), change(before, iterations=2).sum()
    assert abs(after - wanted) < 0.5 * abs(before.sum() - wanted)


def test_5_an_untaught_cluster_borrows_only_both_classes_from_several_photographs(study, tmp_path):
    teach(study, twin(study, "soft", tmp_path, 0.96))
    other = study.add_photo(SAMPLES["other"])
    for brightness in (0.98, 1):
        assert str(study.learning.model_of(other)) == "starter model"
        teach(study, last := twin(study, "soft", tmp_path, brightness))
    assert study.learning.model_of(other).borrowed
    study.remove_photo(last)
    study.retrain()
    assert str(study.learning.model_of(other)) == "starter model"


def test_6_the_same_labels_in_another_order_give_the_same_models(tmp_path):
    names, models = ["soft", "other", "confluent"], []
    for order in (names, names[::-1]):
        with Study.create(tmp_path / order[0]) as study:
            photos = {name: study.add_photo(SAMPLES[name]) for name in names}
            for name in order:
                teach(study, photos[name])
            models.append([ensemble_bytes(study, photo) for photo in photos.values()])
    assert models[0] == models[1]


def test_6_a_retrain_replays_a_bounded_store_from_every_photograph(study, tmp_path, monkeypatch):
    seen, learn = [], teaching.learn
    monkeypatch.setattr(samples, "REPLAYED", 3000)
    monkeypatch.setattr(teaching, "learn", lambda x, **how: seen.append(x) or learn(x, **how))
    for brightness in (0.96, 0.98, 1):
        photo = twin(study, "soft", tmp_path, brightness)
        study.grading.import_mask(photo, planted(photo))
    study.retrain()
    assert [len(store) // samples.SAMPLE.itemsize for store in seen[-1]] == [1000] * 3


def test_7_an_unapproved_prediction_teaches_nothing(study, photo):
    teach(study, photo)
    before = ensemble_bytes(study, photo)
    study.predict(study.add_photo(SAMPLES["confluent"]))
    study.undo(photo)
    study.redo(photo)
    study.retrain()
    assert ensemble_bytes(study, photo) == before


@pytest.mark.parametrize("withdraw", ["undo", "erase", "remove"])
def test_7_withdrawn_labels_leave_no_trace(study, photo, withdraw):
    teach(study, photo)
    before = ensemble_bytes(study, photo)
    second = study.add_photo(SAMPLES["confluent"])
    study.paint(second, planted(second), "drusen")
    study.retrain()
    assert ensemble_bytes(study, photo) != before
    if withdraw == "erase":
        study.paint(second, np.ones(second.shape, bool), "erase")
    else:
        {"undo": study.undo, "remove": study.remove_photo}[withdraw](second)
    study.retrain()
    assert ensemble_bytes(study, photo) == before


def test_8_approval_freezes_the_mask_until_it_is_reopened(study, photo):
    study.paint(photo, spot(photo.shape, 700, 600), "drusen")
    on_screen = study.predict(photo) > 0.5
    study.approve(photo)
    second = study.add_photo(SAMPLES["confluent"])
    teach(study, second)
    assert np.array_equal(study.predict(photo) > 0.5, on_screen)
    with pytest.raises(StudyError, match="Reopen"):
        study.paint(photo, on_screen, "background")
    study.reopen(photo)
    study.paint(photo, on_screen, "background")
    study.approve(photo)
    first, last = study.grading.approvals(photo)
    assert (first.reopened, last.reopened) == (True, False)
    assert np.array_equal(first.mask(), on_screen)
    assert not (last.mask() & on_screen).any()
    assert first.geometry.disc == pytest.approx((410, 230), abs=30)


def test_8_reopening_an_imported_mask_keeps_it(study, photo):
    study.grading.import_mask(photo, planted(photo))
    study.reopen(photo)
    study.retrain()
    assert np.array_equal(study.predict(photo) > 0.5, planted(photo))


def test_8_empty_approved_masks_are_full_labels_once_there_are_several(study, photo, tmp_path):
    for brightness in (0.96, 0.98, 1):
        seen = twin(study, "soft", tmp_path, brightness)
        study.grading.import_mask(seen, np.zeros(seen.shape, bool))
    study.retrain()
    assert study.learning.prediction(photo).mask().sum() < 0.3 * planted(photo).sum()


def test_9_versions_are_kept_at_approvals_and_for_twenty_retrains(study, photo):
    study.approve(photo)
    study.retrain()
    study.reopen(photo)
    for stroke in range(22):
        study.paint(photo, spot(photo.shape, 700, 400 + 10 * stroke), "background")
        study.retrain()
    reasons = [version.reason for version in study.versions(study.cluster_of(photo))]
    assert reasons == ["retrain"] * 20 + ["approval"]


def test_9_restoring_sets_later_labels_aside_until_they_are_let_in(study, photo):
    teach(study, photo)
    home, first = study.cluster_of(photo), ensemble_bytes(study, photo)
    study.paint(photo, planted(photo), "background")
    study.retrain()
    marks, second = study.marks(photo), ensemble_bytes(study, photo)
    study.restore(study.versions(home)[-1].id)
    assert study.retrain() == []
    assert (ensemble_bytes(study, photo), study.learning.labels_aside(home)) == (first, 1)
    assert np.array_equal(study.marks(photo), marks)
    study.paint(photo, spot(photo.shape, 750, 500), "background")
    study.retrain()
    assert dice(study.learning.prediction(photo).mask(), planted(photo)) > 0.7
    study.undo(photo)
    study.let_labels_back_in(home)
    assert study.retrain() == [home]
    assert ensemble_bytes(study, photo) == second
    study.restore(study.versions(home)[1].id)  # it was trained while a stroke was set aside
    assert study.learning.labels_aside(home) == 1


def test_9_learning_afresh_can_be_undone_even_after_reopening(study, photo, other):
    teach(study, other)
    before = [(study.cluster_of(one), ensemble_bytes(study, one)) for one in (photo, other)]
    assert study.learning.learn_afresh()
    assert study.cluster_of(photo) != before[0][0]
    late = study.add_photo(SAMPLES["confluent"])
    study.close()
    with Study.open(study.folder) as again:
        again.learning.undo_learn_afresh()
        assert again.retrain() == []
        assert [
            (again.cluster_of(one), ensemble_bytes(again, one)) for one in (photo, other)
        ] == before
        assert again.cluster_of(late) == before[0][0]
        assert not again.learning.can_undo_learn_afresh


@pytest.mark.parametrize("brush", ["drusen", "background"])
def test_one_class_on_one_photograph_is_enough(study, photo, brush):
    largest = planted(photo) & spot(photo.shape, 400, 560, 40)
    study.paint(photo, largest if brush == "drusen" else spot(photo.shape, 700, 600), brush)
    assert study.retrain() == [study.cluster_of(photo)]
    assert dice(study.predict(photo) > 0.5, planted(photo)) > 0.7


def test_a_few_strokes_outweigh_the_starter_model(study, photo):
    spots, _ = ndimage.label(study.predict(photo) > 0.5)
    study.paint(photo, spots % 2 == 1, "background")
    study.retrain()
    assert (study.predict(photo) > 0.5).sum() < 0.5 * (spots[spots % 2 == 0] > 0).sum()


def test_7_a_photograph_that_its_grader_flags_teaches_nothing(study, photo):
    teach(study, photo)
    before = ensemble_bytes(study, photo)
    study.observe(photo, gradable=False)
    study.retrain()
    assert study.learning.model_of(photo).cluster is None
    study.observe(photo, gradable=None)
    study.retrain()
    assert ensemble_bytes(study, photo) == before


def test_7_a_mended_copy_teaches_again(study, photo):
    study.grading.import_mask(photo, planted(photo))
    (study.folder / "photos" / photo.file).write_bytes(b"damaged")
    with pytest.raises(StudyError, match="mend"):
        study.retrain()
    study.add_photo(SAMPLES["soft"])
    assert study.retrain() == [study.cluster_of(photo)] == [study.learning.model_of(photo).cluster]


def test_7_a_photograph_that_is_flagged_as_blurred_teaches_only_if_its_grader_overrides(
    study, tmp_path
):
    Image.open(SAMPLES["soft"]).filter(ImageFilter.GaussianBlur(12)).save(tmp_path / "blurred.png")
    photo = study.add_photo(tmp_path / "blurred.png")
    study.approve(photo)
    study.retrain()
    assert study.learning.model_of(photo).cluster is None
    study.observe(photo, gradable=True)
    study.retrain()
    assert study.learning.model_of(photo).cluster is not None


def test_a_graders_landmarks_reach_the_learner(study, photo, monkeypatch):
    seen, learn = [], teaching.learn
    monkeypatch.setattr(teaching, "learn", lambda x, **how: seen.append(x) or learn(x, **how))
    teach(study, photo)
    study.describe(photo, fovea=(300, 800))
    assert study.retrain() == [study.cluster_of(photo)]
    before, after = (samples.join(blobs)["planes"] for blobs in seen)
    moved = np.flatnonzero((before != after).any(axis=0))
    assert [samples.NAMES[plane] for plane in moved] == ["distance from fovea"]
