import os
from pathlib import Path

import pytest
from hypothesis import settings

from drusenstudio import Study
from drusenstudio.bundled import USER_FOLDERS
from tests.helpers import HARD_DAY, SAMPLES
from tests.memo import Memo

os.environ["QT_QPA_PLATFORM"] = "offscreen"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
_memo = Memo()
_memo.install()


def pytest_configure(config):
    config.addinivalue_line("markers", "afresh: computes everything itself, without tests/memo.py")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """The long forms do without the memo, since they watch the program's threads and memory."""
    _memo.is_on = not (HARD_DAY or item.get_closest_marker("afresh"))


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """Keeps settings and logs out of the developer's own."""
    home = tmp_path_factory.mktemp("home")
    for kind in ("config", "data", "log"):
        monkeypatch.setattr(type(USER_FOLDERS), f"user_{kind}_path", home)


@pytest.fixture
def study(tmp_path):
    with Study.create(tmp_path / "study") as made:
        yield made


@pytest.fixture
def photo(study):
    return study.add_photo(SAMPLES["soft"])


@pytest.fixture(scope="session")
def data():
    folder = Path(__file__).parents[2] / "shared/data"
    if not folder.is_dir():
        pytest.skip("the real photographs are absent")
    return folder
