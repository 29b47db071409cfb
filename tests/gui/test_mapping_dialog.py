import time

import numpy as np
from PIL import Image

from drusenstudio.gui.app import wait_for
from drusenstudio.gui.data.mapping_dialog import MappingDialog
from tests.helpers import SAMPLES, planted, spot


def test_the_grader_sees_each_value_and_must_give_it_a_meaning(window, tmp_path):
    study = window.workspace.session.study
    photo = study.photos[0]
    other = spot(photo.shape, 700, 500, 60) & ~planted(photo)
    (tmp_path / "masks").mkdir()
    values = (planted(photo) + 2 * other).astype(np.uint8)
    Image.fromarray(values).save(tmp_path / "masks" / f"{SAMPLES['soft'].stem}.png")
    window.workspace.data.add([SAMPLES["soft"]], tmp_path / "masks")
    wait_for(window)
    dialog = window.findChild(MappingDialog)

    def blue_on_the_spot(row):
        dialog.table.selectRow(row)
        while dialog.picture.text() == "Reading…":
            time.sleep(0.005)
            wait_for(window)
        image = dialog.picture.pixmap().toImage()
        scale = image.width() / photo.shape[1]
        return image.pixelColor(round(500 * scale), round(700 * scale)).blue()

    assert blue_on_the_spot(2) > blue_on_the_spot(1) + 50
    dialog.meanings[1].setEditText("drusen")
    assert not dialog.add_button.isEnabled()
    dialog.meanings[2].setEditText("Laser scar")
    dialog.add_button.click()
    wait_for(window)
    assert np.array_equal(study.approval(photo).mask(), planted(photo))
    assert np.array_equal(study.approval(photo).mask("Laser scar"), other)
