"""Each photograph teaches every site once, as it was last labelled, however its samples travel."""

import itertools
import shutil
from contextlib import ExitStack, nullcontext
from dataclasses import replace

import numpy as np
import pytest

from drusenstudio import Study
from drusenstudio.errors import DamagedCopyError
from drusenstudio.learning.packs import pack_from_bytes, pack_to_bytes
from drusenstudio.study import Arrival
from tests.helpers import FIXTURES, spot


@pytest.fixture(scope="module")
def arrivals():
    """Two small photographs from one camera."""
    return [Arrival.read(file) for file in sorted((FIXTURES / "study/photos").iterdir())]


@pytest.fixture
def site(tmp_path):
    """Call it for a new study, or for a copy of the one in a folder."""
    folders = (tmp_path / f"site {number}" for number in itertools.count())
    with ExitStack() as opened:
        yield lambda copied=None: opened.enter_context(
            Study.open(shutil.copytree(copied, next(folders)))
            if copied
            else Study.create(next(folders))
        )


def teach(study, arrival, col=200):
    photo = study.add_photo(arrival)
    study.paint(photo, spot(photo.shape, 250, col, 4), "drusen")
    return photo


def pack_of(study):
    study.packs.export(file := study.folder / "pack.npz")
    return file


def send(*route):
    for sender, receiver in itertools.pairwise(route):
        receiver.packs.merge(pack_of(sender))


def teaching(study, damaged=False):
    """The samples that teach a study, by source. Its ensembles must count as many photographs."""
    with pytest.raises(DamagedCopyError) if damaged else nullcontext():
        pack_of(study)
    packed = pack_from_bytes((study.folder / "pack.npz").read_bytes())
    assert len(packed) == len({one.source for one in packed})
    sources = {one.source: one.samples for one in packed if one.samples}
    versions = [x for one in study.learning.clusters() for x in study.versions(one.id)]
    assert sum(version.photos for version in versions if version.in_use) == len(sources)
    return sources


def test_a_corrected_label_does_not_come_back_and_replaces_its_copy(site, arrivals):
    a, b = site(), site()
    teach(a, arrivals[0])
    first = shutil.copy(pack_of(a), a.folder / "first.npz")
    ((source, mistaken),) = teaching(a).items()
    teach(b, arrivals[1])
    send(a, b)
    teach(a, arrivals[0], col=300)
    corrected = teaching(a)[source]
    assert corrected != mistaken
    send(b, a)
    assert (len(teaching(a)), teaching(a)[source]) == (2, corrected)
    send(a, b)
    assert b.packs.merge(first) == a.packs.merge(pack_of(b)) == []
    assert teaching(b) == teaching(a)


WITHDRAWALS = {
    "undoing": lambda study, photo: study.undo(photo),
    "erasing": lambda study, photo: study.paint(photo, np.ones(photo.shape, bool), "erase"),
    "flagging": lambda study, photo: study.observe(photo, gradable=False),
    "removing": lambda study, photo: study.remove_photo(photo),
}


@pytest.mark.parametrize("how", WITHDRAWALS)
def test_a_withdrawal_travels_through_a_second_site_to_a_third(site, arrivals, how):
    a, b, c = site(), site(), site()
    photo = teach(a, arrivals[0])
    send(a, b, c)
    assert len(teaching(c)) == 1
    WITHDRAWALS[how](a, photo)
    send(c, a, b)
    send(c, b, c)
    assert teaching(a) == teaching(b) == teaching(c) == {}


def test_undoing_a_pack_brings_back_the_revision_before_it(site, arrivals):
    a, b = site(), site()
    photo = teach(a, arrivals[0])
    send(a, b)
    first = teaching(b)
    teach(a, arrivals[0], col=300)
    send(a, b)
    second = teaching(b)
    a.remove_photo(photo)
    send(a, b)
    assert first != second
    for expected in (second, first):
        b.packs.undo()
        assert teaching(b) == expected
    send(a, b)
    assert teaching(b) == {}


def test_an_upgraded_studys_pack_replaces_the_one_that_it_sent_in_format_1(site):
    old = FIXTURES / "pack.npz"
    a, b = site(FIXTURES / "study"), site()
    b.packs.merge(old)
    assert len(before := teaching(b)) == 2
    send(b, a, b)
    assert b.packs.merge(old) == []
    assert teaching(b) == teaching(a)
    assert len(teaching(a)) == len(teaching(a).keys() - before.keys()) == 2


def test_an_ensemble_of_format_1_is_not_passed_on_once_one_of_its_photographs_is_withdrawn(site):
    b, c = site(), site()
    old = FIXTURES / "pack.npz"
    gone, _ = pack_from_bytes(old.read_bytes())
    withdrawal = replace(gone, revision=1, samples=b"", profile=None, ensemble=None)
    (file := b.folder / "withdrawal.npz").write_bytes(pack_to_bytes([withdrawal]))
    for study, packs in ((b, (old, file)), (c, (file, old))):
        for pack in packs:
            study.packs.merge(pack)
        assert len(teaching(study)) == 1
        assert not any(one.ensemble for one in pack_from_bytes(pack_of(study).read_bytes()))


@pytest.mark.parametrize("labelled_before_copying", [True, False])
def test_two_copies_of_a_study_teach_a_photograph_once(site, arrivals, labelled_before_copying):
    a, b = site(), site()
    photo = teach(a, arrivals[0]) if labelled_before_copying else a.add_photo(arrivals[0])
    copy = site(a.folder)
    teach(a, arrivals[0], col=220)
    for col in range(240, 340, 10):  # so that the copy's revisions run ahead
        teach(copy, arrivals[0], col)
    send(a, b)
    send(copy, b)
    send(copy, a)
    a.merge(copy.folder)
    send(a, b)
    assert len(sent := teaching(a)) == 1
    assert teaching(b) == sent
    copy.merge(a.folder)
    copy.remove_photo(photo)
    send(copy, b)
    assert teaching(b) == {}


def test_a_missing_photograph_does_not_stop_a_pack_and_is_named(site, arrivals):
    a, b = site(), site()
    teach(a, arrivals[0])
    for study in (a, b):
        study.library.original(lost := teach(study, arrivals[1])).unlink()
    with pytest.raises(DamagedCopyError, match=f"(?s)is written.*{lost.name}"):
        pack_of(a)
    with pytest.raises(DamagedCopyError, match=f"(?s)is merged.*{lost.name}"):
        b.packs.merge(a.folder / "pack.npz")
    assert len(sent := teaching(a, damaged=True)) == 1
    assert teaching(b, damaged=True) == sent
