"""The bundle's entry point."""

import os
import pkgutil
import sys
from importlib import import_module

import drusenstudio
from drusenstudio.bundled import USER_FOLDERS
from drusenstudio.cli.main import main

# What the product imports only when a feature is first used.
_LATE_IMPORTS = (
    "gdcm:ImageReader",
    "h5py:File",
    "openjpeg:decode",
    "openpyxl:load_workbook",
    "pycocotools.mask:frPyObjects",
    "scipy.spatial.distance:cdist",
    "skimage.measure:label",
    "skimage.segmentation:watershed",
)


def check_imports() -> None:
    """Import all of the product and its libraries, to show that the build left nothing out."""
    for module in pkgutil.walk_packages(drusenstudio.__path__, "drusenstudio."):
        if module.name != "drusenstudio.glaucoma.reference":
            import_module(module.name)
    for name in _LATE_IMPORTS:
        pkgutil.resolve_name(name)


if __name__ == "__main__":
    os.environ.setdefault("NUMBA_CACHE_DIR", USER_FOLDERS.user_cache_dir)
    sys.exit(check_imports() if sys.argv[1:] == ["--check-imports"] else main())
