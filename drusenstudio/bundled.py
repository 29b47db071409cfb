"""Locates the files that ship with the program, and the user's folders for it."""

from pathlib import Path

from platformdirs import PlatformDirs

_PACKAGE = Path(__file__).parent
# The wheel carries these folders inside the package; a checkout has them beside it.
_ROOT = _PACKAGE if (_PACKAGE / "resources").is_dir() else _PACKAGE.parent

RESOURCES = _ROOT / "resources"
SAMPLE_DATA = _ROOT / "sample_data"
MANUAL = _ROOT / "docs"
USER_FOLDERS = PlatformDirs("DrusenStudio", appauthor=False)
