"""Glaucoma risk from a photograph, after Duan et al. (2014). Arrays in, values out."""

from typing import TYPE_CHECKING

from drusenstudio.errors import InputError

if TYPE_CHECKING:
    from drusenstudio.glaucoma.estimator import SVMPlus

__all__ = ["PREVALENCE", "SVMPlus"]

PREVALENCE = 100 / 2258  # that of the paper's population sample


def check_prevalence(prevalence: float) -> float:
    """Return the prevalence as a float. Raises InputError unless it lies between 0 and 1."""
    if not 0 < prevalence < 1:
        raise InputError(f"a prevalence must lie between 0 and 1, not {prevalence:g}")
    return float(prevalence)


def __getattr__(name: str) -> object:
    """Import SVMPlus on first use, so that scoring does not wait for scikit-learn to load."""
    if name != "SVMPlus":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from drusenstudio.glaucoma.estimator import SVMPlus

    return SVMPlus
