import pytest
from PySide6.QtCore import Qt

from drusenstudio.gui.app import wait_for
from drusenstudio.gui.data.red_free_dialog import RedFreeDialog
from drusenstudio.gui.grading.tag_choice import TagChoice
from tests.fundus.pictures import UM_PER_PX, dark_disc, dicom, saved


def test_the_grader_says_what_is_red_free_and_whether_a_tag_is_right(window, tmp_path):
    (clinic := tmp_path / "clinic").mkdir()
    saved(clinic / "a.png", dark_disc())
    saved(clinic / "b.png", dark_disc()[:, ::-1])
    dicom(clinic / "c.dcm", ImageLaterality="R", PixelSpacing=[UM_PER_PX / 2000] * 2)
    session = window.workspace.session
    window.workspace.data.add([clinic])
    wait_for(window)
    dialog = window.findChild(RedFreeDialog)
    assert not dialog.add_button.isEnabled()
    dialog.all_button.click()
    dialog.list.item(0).setCheckState(Qt.CheckState.Unchecked)
    dialog.add_button.click()
    wait_for(window)
    *_, tagged, grey = session.study.photos
    assert (tagged.name, grey.name) == ("c.dcm", "b.png")

    session.show(tagged)
    questions = window.findChild(TagChoice)
    for asked, source in (("Choose the scale", "picture"), ("Choose the eye", "tag")):
        wait_for(window)
        assert questions.text.text().startswith(asked)
        assert session.study.measure(tagged).grid is None
        questions.buttons[source].click()
    wait_for(window)
    geometry = session.study.measure(tagged).geometry
    assert (geometry.eye, geometry.um_per_px) == ("right", pytest.approx(UM_PER_PX, rel=0.15))
    assert questions.isHidden()
