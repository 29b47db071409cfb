"""A long day at the window: the random actions of `day.py`, and an unexpected error.

DRUSENSTUDIO_HARD_DAY=1 runs the long form: 2,000 actions here, and 200 kills in test_durability.
"""

import gc
import os
import sys

import numpy as np
import pytest

from drusenstudio.gui import crashes
from drusenstudio.gui.app import wait_for
from tests.gui.day import Day
from tests.helpers import HARD_DAY

EXPECTED_NOTES = (
    "Already in the study",
    "cannot import photographs",
    "cannot export",
    "so predictions cannot be exported",
    "was reopened meanwhile, so nothing was exported",
)


def surprises(window):
    lines = window.banner.text().splitlines()
    return [line for line in lines if not any(note in line for note in EXPECTED_NOTES)]


def resident_mb():
    gc.collect()
    with open("/proc/self/statm") as figures:
        return int(figures.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


@pytest.mark.skipif(sys.platform != "linux", reason="reads memory from /proc")
def test_a_hard_day(window, folder, tmp_path):
    day, memory = Day(window, folder, tmp_path), []
    count = 2000 if HARD_DAY else 100
    for number, place in enumerate(day.rng.permutation(count), 1):  # no action is left out
        day.act(day.actions[place % len(day.actions)])
        assert surprises(window) == []
        if number % 100 == 0:
            memory.append(resident_mb())
            print(f"{number} actions, {day.settlements} settlements, {memory[-1]:.0f} MB resident.")
    wait_for(window)
    for photo in window.workspace.session.study.photos:
        day.check(photo)
    assert surprises(window) == []
    assert day.settlements
    if HARD_DAY:
        assert np.median(memory[-5:]) < np.median(memory[3:8]) + 100


def test_an_unexpected_error_is_shown_and_logged_without_patient_data(window):
    reporter, name = crashes.CrashReporter(window), "SECRET".lower()
    window.chores.start("Failing", lambda _: {}[name])
    wait_for(window)
    assert reporter.box.isVisible()
    log = crashes.log_file().read_text()
    assert "KeyError" in log
    assert name not in log
