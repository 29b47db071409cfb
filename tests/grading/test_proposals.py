import pytest

from drusenstudio.grading.etdrs import Grid, Tally
from drusenstudio.grading.geometry import Geometry
from drusenstudio.grading.observations import Observations
from drusenstudio.grading.proposals import proposals
from drusenstudio.grading.result import Result
from drusenstudio.labels import ATROPHY, DEPIGMENTATION, HYPERPIGMENTATION, RETICULAR


def found(area, approved=True, seen=100, at_fovea=False):
    grid = Grid({}, Tally(seen, area), [])
    return Result(Geometry(), Observations(), approved, "", "", True, area, grid, "", at_fovea)


@pytest.mark.parametrize(
    ("results", "proposed"),
    [
        ({DEPIGMENTATION: found(0.1, approved=False)}, {"pigment": True}),
        ({DEPIGMENTATION: found(0)}, {}),
        ({DEPIGMENTATION: found(0), HYPERPIGMENTATION: found(0)}, {"pigment": False}),
        ({RETICULAR: found(0.1)}, {"reticular": True}),
        ({RETICULAR: found(0)}, {"reticular": False}),
        ({RETICULAR: found(0, approved=False)}, {}),
        ({RETICULAR: found(0, seen=70)}, {}),
        ({ATROPHY: found(0)}, {}),
        ({ATROPHY: found(1)}, {"late_amd": "non-central atrophy"}),
        ({ATROPHY: found(1, at_fovea=True)}, {"late_amd": "central atrophy"}),
        ({ATROPHY: found(1, at_fovea=None)}, {"late_amd": True}),
    ],
)
def test_lesions_propose_only_what_they_show(results, proposed):
    assert proposals(results, Observations()) == proposed
    assert proposals(results, Observations(**proposed)) == {}


def test_atrophy_does_not_replace_neovascular_amd():
    assert proposals({ATROPHY: found(1)}, Observations(late_amd="neovascular")) == {}
