"""The simulated cohort, examined once for all the tests that use it."""

from functools import cache

import pytest

from drusenstudio.bundled import SAMPLE_DATA
from drusenstudio.exchange.batch import scoring
from drusenstudio.exchange.cohorts import measuring
from drusenstudio.glaucoma.features import FEATURE_SET

COHORT = SAMPLE_DATA / "cohort"
_examined = cache(scoring.examine_file)


@pytest.fixture
def examined_once(monkeypatch):
    def examine(file, feature_set=FEATURE_SET, red_free=False):
        return _examined(file, feature_set, red_free)

    for module in (scoring, measuring):
        monkeypatch.setattr(module, "examine_file", examine)


def small_cohort(folder, count=24):
    """A table of the cohort's first photographs."""
    header, *lines = (COHORT / "cohort.csv").read_text().splitlines()
    rows = [f"{COHORT}/{line}" for line in lines[:count]]
    (folder / "cohort.csv").write_text("\n".join([header, *rows]) + "\n")
    return folder / "cohort.csv"
