import sys
import threading

import pytest

from drusenstudio import Study
from drusenstudio.cli.display import require_qt
from drusenstudio.errors import DrusenStudioError
from tests.helpers import SAMPLES

try:
    require_qt()
except DrusenStudioError as missing:
    print(f"The window's tests are left out. {missing}")
    collect_ignore_glob = ["test_*.py"]


@pytest.fixture
def folder(tmp_path):
    with Study.create(tmp_path / "study") as study:
        for name in ("soft", "confluent", "other"):
            study.add_photo(SAMPLES[name])
    return study.folder


@pytest.fixture
def window(folder, monkeypatch):
    """Fails a test that raises in a slot, or leaves a thread running."""
    from drusenstudio.gui.app import wait_for
    from drusenstudio.gui.qt_setup import application
    from drusenstudio.gui.window import MainWindow

    raised, threads = [], set(threading.enumerate())
    monkeypatch.setattr(sys, "excepthook", lambda _, error, __: raised.append(error))
    application()
    made = MainWindow()
    made.show()
    made.activateWindow()
    wait_for(made)
    made.open_study(folder)
    wait_for(made)
    yield made
    made.close()
    made.deleteLater()
    wait_for(made)
    if raised:
        raise raised[0]
    assert {one for one in threading.enumerate() if not one.daemon} <= threads
