"""Copies whose clocks disagree: later work wins, conflicts are told, and all copies end the same."""

import itertools
import random
import shutil
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from drusenstudio import Study
from drusenstudio.errors import ApprovedError
from drusenstudio.fundus.disc import Ellipse, Outlines
from drusenstudio.grading.details import Details
from drusenstudio.learning.trimming import Trim
from drusenstudio.study import Arrival, Masking, Merged, events
from tests.helpers import HARD_DAY, SAMPLES

GRADERS = ("A", "B")


@pytest.fixture(scope="module")
def arrival():
    return Arrival.read(SAMPLES["soft"])


@pytest.fixture
def photo(study, arrival):
    study.grader = "A"
    return study.add_photo(arrival)


@pytest.fixture
def clock(monkeypatch):
    """Call it to set the computer's clock this many hours ahead."""
    ticks = itertools.count()

    def set_to(hours):
        start = datetime(2025, 6, 1, tzinfo=UTC) + timedelta(hours=hours)
        monkeypatch.setattr(
            events, "now", lambda: (start + timedelta(seconds=next(ticks))).isoformat()
        )

    set_to(0)
    return set_to


@pytest.fixture
def copy_of(tmp_path):
    numbers = itertools.count()
    with ExitStack() as opened:
        yield lambda study: opened.enter_context(
            Study.open(shutil.copytree(study.folder, tmp_path / f"copy {next(numbers)}"))
        )


def square(photo, side):
    mask = np.zeros(photo.shape, bool)
    mask[400 : 400 + side, 400 : 400 + side] = True
    return mask


def outlines(size):
    return Outlines(Ellipse(400, 230, 130, 120), Ellipse(400, 230, size, size))


def test_corrections_made_with_a_slow_clock_stand(clock, study, photo, copy_of):
    study.paint(photo, square(photo, 5), "drusen")
    study.grading.import_mask(photo, square(photo, 10))
    study.describe(photo, subject="71", date="2024-01-01")
    study.observe(photo, pigment=True)
    study.glaucoma.correct(photo, outlines(50))
    study.blinded = True
    copy = copy_of(study)
    clock(-9000)
    copy.blinded = False
    copy.reopen(photo, keep_mask=False)
    copy.undo(photo)
    copy.grading.import_mask(photo, square(photo, 20))
    copy.describe(photo, subject="17", date="")
    copy.observe(photo, pigment=False)
    copy.glaucoma.correct(photo, None)
    assert (copy.merge(study.folder), study.merge(copy.folder)) == (Merged(), Merged(photos=1))
    for one in (study, copy):
        assert [x.mask().sum() for x in one.grading.approvals(photo) if not x.amends] == [100, 400]
        assert one.approval(photo).mask().sum() == 400
        assert one.library.details(photo) == Details(subject="17", pixel_aspect=1)
        assert one.grading.observations(photo).pigment is False
        assert (one.blinded, one.marks(photo).any()) == (False, False)
        assert one.glaucoma.corrected(photo) is None


def test_a_disc_reading_corrected_with_a_slow_clock_stands(clock, study, photo, copy_of):
    study.glaucoma.read(photo, notch=True)
    copy = copy_of(study)
    clock(-9000)
    copy.glaucoma.read(photo, notch=False)
    assert study.merge(copy.folder) == Merged(photos=1)
    assert study.glaucoma.reading(photo).notch is False


def test_a_photographs_own_trim_travels_and_so_does_giving_it_up(clock, study, photo, copy_of):
    copy = copy_of(study)
    for hours, trim in ((0, Trim(width=0.7)), (-9000, None)):
        clock(hours)
        copy.learning.trims.set_for_photo(photo, "drusen", trim)
        study.merge(copy.folder)
        assert study.learning.trims.of_photo(photo, "drusen") == trim


def test_a_slow_clock_does_not_make_the_second_reader_the_first(clock, study, photo, copy_of):
    study.grading.import_mask(photo, square(photo, 10))
    copy = copy_of(study)
    clock(-9000)
    copy.grader = "B"
    copy.grading.import_mask(photo, square(photo, 20))
    study.merge(copy.folder)
    assert study.grading.deciding_grader(photo) == copy.grading.deciding_grader(photo) == "A"


def test_only_edits_that_differ_and_did_not_see_each_other_conflict(clock, study, photo, copy_of):
    copy = copy_of(study)
    study.describe(photo, subject="007", eye="left", date="2024-01-01")
    study.observe(photo, pigment=True, reticular=True)
    study.glaucoma.correct(photo, outlines(50))
    study.glaucoma.read(photo, notch=True)
    study.blinded = True
    study.blinded = False
    copy.describe(photo, subject="7", eye="left", date="2024-02-02", um_per_px=11)
    copy.observe(photo, pigment=False, reticular=True)
    copy.glaucoma.correct(photo, outlines(60))
    copy.glaucoma.read(photo, notch=False)
    copy.blinded = True
    merged = study.merge(copy.folder)
    assert list(map(str, merged.conflicts)) == [
        "A's masking",
        f"A's pigment on {photo.name}",
        f"the date on {photo.name}",
        f"the disc outlines on {photo.name}",
        f"A's disc reading on {photo.name}",
    ]
    assert len(merged.notes) == 5
    assert study.glaucoma.reading(photo).notch is False
    assert study.library.details(photo) == Details(
        "7", "left", "2024-02-02", um_per_px=11, pixel_aspect=1
    )
    assert study.merge(copy.folder).notes == copy.merge(study.folder).notes == []


def test_two_subjects_leave_a_photograph_with_none_until_someone_chooses(study, photo, copy_of):
    copy = copy_of(study)
    study.describe(photo, subject="12")
    copy.describe(photo, subject="21")
    unaware = copy_of(study)
    for ours, theirs in ((study, copy), (study, copy), (copy, unaware), (study, copy)):
        merged = ours.merge(theirs.folder)
        assert merged.disputes == [(photo.name, ["12", "21"])]
        assert "12 and 21" in merged.notes[0]
        assert ours.library.details(photo).subject == ""
        assert ours.library.listing()[0].matches("disputed")
    study.describe(photo, subject="21")
    for ours, theirs in ((study, copy), (study, unaware), (copy, study), (unaware, copy)):
        assert ours.merge(theirs.folder).notes == []
        assert ours.library.details(photo).subject == "21"
        assert not ours.library.listing()[0].matches("disputed")


def test_subjects_from_the_tags_of_two_files_are_disputed_too(study, arrival, tmp_path):
    photo = study.add_photo(replace(arrival, details=Details("12")))
    retagged = replace(arrival, content=arrival.content + b"\0", details=Details("21"))
    with Study.create(tmp_path / "other") as other, Study.create(tmp_path / "third") as third:
        other.add_photo(retagged)
        for ours, theirs in ((study, other), (third, study)):
            assert ours.merge(theirs.folder).disputes == [(photo.name, ["12", "21"])]
        study.describe(photo, subject="12")
        for ours, theirs in ((study, other), (other, study), (third, other)):
            assert ours.merge(theirs.folder).disputes == []
            assert ours.library.details(ours.photos[0]).subject == "12"


def test_redo_after_a_merge_brings_back_what_was_just_undone(study, photo, copy_of):
    study.paint(photo, square(photo, 30), "drusen")
    copy = copy_of(study)
    study.undo(photo)
    copy.paint(photo, square(photo, 10), "background")
    study.merge(copy.folder)
    assert study.undo(photo)
    assert study.redo(photo)
    assert np.array_equal(study.marks(photo), 2 * square(photo, 10))


def settle(study, photo, keep):
    with study.graders.working_as("C"):
        if all(study.approval(photo, grader) for grader in GRADERS):
            study.settle(photo, GRADERS, keep)


def work_at_random(study, photo, draw):
    patch = np.ones((draw.randint(2, 9), draw.randint(2, 9)), bool)
    brush = draw.choice(["drusen", "background", "erase", "cannot grade"])
    acts = [
        *[lambda: study.paint(photo, patch, brush, origin=(400, 400))] * 3,
        *[lambda: study.undo(photo)] * 2,
        *[lambda: study.reopen(photo, keep_mask=False)] * 2,
        lambda: study.redo(photo),
        lambda: study.grading.import_mask(photo, square(photo, draw.randint(1, 99))),
        lambda: study.describe(photo, subject=draw.choice(["", "1", "01", "2", "3"])),
        lambda: study.describe(photo, date=draw.choice(["", "2024-01-01", "2024-02-02"])),
        lambda: study.observe(
            photo, **{draw.choice(["pigment", "reticular"]): draw.choice([None, True, False])}
        ),
        lambda: study.glaucoma.correct(photo, draw.choice([None, outlines(50), outlines(60)])),
        lambda: study.glaucoma.read(photo, notch=draw.random() < 0.5),
        lambda: study.mask(draw.choice(GRADERS), Masking(*draw.choices([False, True], k=2))),
        lambda: setattr(study.readings, "primary", draw.choice([None, *GRADERS])),
        lambda: settle(study, photo, draw.choice(["first", "second"])),
    ]
    with study.graders.working_as(draw.choice(GRADERS)), suppress(ApprovedError):
        draw.choice(acts)()


def state(study, photo):
    with Study.oversee(study.folder) as overseen:
        found = [
            overseen.grading.deciding_grader(photo),
            overseen.readings.of(photo).state,
            overseen.readings.primary,
            [(x.grader, x.reopened, x.mask().sum()) for x in overseen.grading.approvals(photo)],
            study.library.details(photo),
            study.library.listing()[0].disputed,
            study.glaucoma.corrected(photo),
        ]
    for grader in GRADERS:
        with study.graders.working_as(grader):
            found += [
                study.marks(photo)[400:410, 400:410].tolist(),
                (study.grading.can_undo(photo), study.grading.can_redo(photo)),
                study.grading.observations(photo),
                study.glaucoma.reading(photo),
                study.masking,
            ]
    return found


def undo_stack(study, photo):
    """The marks at every step of each grader's redo and then undo."""
    found = []
    for grader in GRADERS:
        with study.graders.working_as(grader):
            study.reopen(photo, keep_mask=False)
            for step in (study.redo, study.undo):
                while step(photo):
                    found.append(study.marks(photo)[400:410, 400:410].tolist())
    return found


@pytest.mark.parametrize("seed", range(100 if HARD_DAY else 3))
def test_three_copies_end_the_same_in_any_order(clock, study, photo, copy_of, seed):
    draw = random.Random(seed)
    for _ in range(8):
        work_at_random(study, photo, draw)
    copies = {one: draw.choice([-9000, -1, 0, 9000]) for one in (study, *map(copy_of, [study] * 2))}
    for _ in range(70):
        ours, theirs = draw.sample(list(copies), 2)
        clock(copies[ours])
        if draw.random() < 0.1:
            ours.merge(theirs.folder)
        else:
            work_at_random(ours, photo, draw)
    ends = []
    for first, *others in itertools.permutations(copies):
        ends.append(copy_of(first))
        for other in others:
            ends[-1].merge(other.folder)
    assert all(state(one, photo) == state(ends[0], photo) for one in ends[1:])
    assert ends[0].merge(ends[-1].folder).photos == 0
    assert undo_stack(ends[0], photo) == undo_stack(ends[-1], photo)
