import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drusenstudio.fundus.field import Field
from drusenstudio.fundus.survey import Survey
from drusenstudio.grading.details import Details
from drusenstudio.grading.geometry import Geometry, resolve_geometry

FIELD = Field((1000, 1300), np.array([(0, 0), (0, 1300), (1000, 1300), (1000, 0)], float))


def resolved(disc=(500, 224), fovea=(500, 700), **details):
    """By default a left eye at 10 µm/px."""
    return resolve_geometry(Survey(fovea, disc, ""), Details.checked(**details), FIELD)


@pytest.mark.parametrize("spacing", [5, 7.5, 13, 19])
def test_a_spacing_that_no_eye_could_have_gives_no_scale_until_the_user_chooses(spacing):
    asked = resolved(dicom_um_per_px=spacing)
    assert asked.um_per_px is None
    assert f"tag says {spacing:.1f} µm/px, but the picture shows 10.0" in asked.missing
    assert Geometry.from_json(json.loads(json.dumps(vars(asked)))) == asked
    assert resolved(dicom_um_per_px=spacing, scale_from="tag").um_per_px == spacing
    assert resolved(dicom_um_per_px=spacing, scale_from="picture").um_per_px == pytest.approx(10)
    assert resolved(dicom_um_per_px=spacing, um_per_px=11).um_per_px == 11


@given(st.floats(8.3, 11.9))
def test_a_spacing_within_the_spread_of_real_eyes_is_used(spacing):
    assert resolved(dicom_um_per_px=spacing).um_per_px == spacing


def test_with_no_disc_the_spacing_is_checked_against_the_field_angle():
    assert resolved(None, dicom_um_per_px=5, field_angle_deg=45).scale_question
    assert resolved(None, dicom_um_per_px=11, field_angle_deg=45).um_per_px == 11


def test_a_side_that_contradicts_the_picture_is_asked_about():
    asked = resolved(dicom_eye="R")
    assert (asked.eye, asked.rival_eyes) == ("", ("right", "left"))
    assert "choose the eye" in asked.missing
    assert not resolved(dicom_eye="R", eye="right").missing
    assert resolved(dicom_eye="L").eye == "left"
    assert resolved(None, dicom_eye="R").eye == "right"


@given(st.floats(0.8, 1.25))
def test_a_slight_stretch_leaves_areas_true(aspect):
    found = resolved((500, 700 - 476 * aspect), pixel_aspect=aspect)
    assert found.um_per_px**2 * aspect == pytest.approx(100)


def test_pixels_that_are_far_from_square_give_no_numbers():
    assert "not square" in resolved(pixel_aspect=0.66).missing
    assert "not square" in resolved(dicom_pixel_aspect=1.5).missing
    disputed = {"pixel_aspect": 1, "dicom_pixel_aspect": 1.5}
    assert resolved(**disputed).scale_question
    assert resolved(**disputed, scale_from="picture").um_per_px == pytest.approx(10)


@pytest.mark.parametrize(("col", "uncertain"), [(-30, True), (10, True), (60, False)])
def test_a_disc_at_the_edge_makes_its_scale_uncertain(col, uncertain):
    assert bool(resolved((500, col), (500, col + 476)).scale_caveat) == uncertain
    assert not resolved((500, col), (500, col + 476), um_per_px=10).scale_uncertain
