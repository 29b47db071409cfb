import time

import numpy as np
from PySide6.QtWidgets import QFileDialog

from drusenstudio import read_photo
from drusenstudio.exchange.exporting import screening
from drusenstudio.fundus.text import Text
from drusenstudio.gui.app import wait_for
from drusenstudio.gui.data.export_dialog import ExportDialog
from drusenstudio.gui.data.held_back_dialog import HeldBackDialog
from tests.gui.driving import press

DOUBTFUL = np.s_[300:330, 500:600]


def test_each_doubtful_picture_is_released_blanked_or_left_out(window, monkeypatch, tmp_path):
    study, out = window.workspace.session.study, tmp_path / "out"
    for photo in study.photos:
        study.grading.import_mask(photo, np.zeros(photo.shape, bool))
    monkeypatch.setattr(screening, "find_text", lambda _: Text(doubtful=(DOUBTFUL,)))
    monkeypatch.setattr(ExportDialog, "exec", lambda _: True)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(out), ""))
    press(window, "Ctrl+E")
    dialog = window.findChild(HeldBackDialog)
    for button in (dialog.release, dialog.blank, dialog.hold):
        assert not out.exists()
        deadline = time.monotonic() + 30
        while not dialog.release.isEnabled() and time.monotonic() < deadline:
            time.sleep(0.005)
            wait_for(window)
        assert dialog.close_up.picture.isVisible()
        button.click()
    wait_for(window)
    intact = [read_photo(file)[DOUBTFUL].any() for file in sorted(out.glob("images/*"))]
    assert intact == [True, False]
