"""Locates the files that ship with the program."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# The wheel carries both folders inside the package; a checkout has them beside it.
_ROOT = _PACKAGE if (_PACKAGE / "resources").is_dir() else _PACKAGE.parent

RESOURCES = _ROOT / "resources"
SAMPLE_DATA = _ROOT / "sample_data"
