"""Interactive drusen grading on fundus photographs."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from drusenstudio.errors import DrusenStudioError
    from drusenstudio.exchange.importing.adding import add_photos
    from drusenstudio.fundus.reading import read_photo
    from drusenstudio.study import Study

__version__ = "0.2.0"
__all__ = ["DrusenStudioError", "Study", "add_photos", "read_photo"]

_HOMES = {
    "DrusenStudioError": "errors",
    "Study": "study",
    "add_photos": "exchange.importing.adding",
    "read_photo": "fundus.reading",
}


def __getattr__(name: str) -> object:
    """Import a public name on first use, so that `--help` does not wait for numpy."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
