"""Imports highdicom, or says how to get it. pip leaves it out from Python 3.14: see pyproject.toml."""

from drusenstudio.errors import DrusenStudioError

try:
    import highdicom as hd
except ModuleNotFoundError as error:
    raise DrusenStudioError(
        f"the DICOM export needs the package {error.name}, which is not installed. Add it with:\n"
        "  pip install --no-deps highdicom packaging typing-extensions"
    ) from error

__all__ = ["hd"]
