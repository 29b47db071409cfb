"""Takes out of a bundle what DrusenStudio never loads. `build.py` checks what is left."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

UNUSED_MODULES = (
    # Development tools, and what the libraries use only if it happens to be installed.
    "cvxopt",
    "dask",
    "distributed",
    "drusenstudio.glaucoma.reference",
    "imageio",
    "jpeg_ls",  # GDCM reads JPEG-LS
    "matplotlib",
    "networkx",
    "pandas",
    "pytest",
    "readline",
    "tifffile",
    "tkinter",
    "torch",
    # Large parts of the libraries that we do use.
    "PIL._avif",
    "PIL._imagingtk",
    "PIL._webp",
    "PySide6.QtNetwork",
    "scipy.io",
    "scipy.signal",
    "skimage.data",
    "skimage.feature",
    "skimage.filters.rank",
    "skimage.io",
    "skimage.restoration",
    "sklearn.cluster",
    "sklearn.datasets",
    "sklearn.tree",
)

_UNUSED_FILES = (
    "pydicom/data/charset_files",
    "pydicom/data/test_files",
    "pyqtgraph/examples",
    "sklearn/datasets",
    "_gdcm/gdcm[a-rt-z]*",  # its command-line programs, but not gdcm.py or gdcmswig.py
    "_gdcm/gdcmsc*",
    "PySide6/**/translations",
    "PySide6/**/plugins/egldeviceintegrations",
    "PySide6/**/plugins/generic",
    "PySide6/**/plugins/networkinformation",
    "PySide6/**/plugins/tls",
    "PySide6/**/plugins/imageformats/*qtiff.*",
    "PySide6/**/plugins/imageformats/*qwebp.*",
    "PySide6/**/plugins/platforms/libqeglfs.so",
    "PySide6/**/plugins/platforms/libqlinuxfb.so",
    "PySide6/**/plugins/platforms/libqvnc.so",
    "PySide6/**/plugins/platformthemes/libqgtk3.so",  # it brings much of GTK with it
)


def slim(folder: Path) -> None:
    """Make a bundle's `_internal` folder smaller, in place."""
    for pattern in _UNUSED_FILES:
        for path in list(folder.glob(pattern)):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()
    for file in folder.glob("highdicom/_standard/*.json"):  # a third of it is indentation
        file.write_text(json.dumps(json.loads(file.read_bytes()), separators=(",", ":")))
    if sys.platform == "linux":
        _remove_unlinked_libraries(folder)
        _strip_symbols(folder)


def _shared_objects(folder: Path) -> list[Path]:
    return [file for file in folder.rglob("*.so*") if re.search(r"\.so(\.\d\w*)*$", file.name)]


def _is_loaded_directly(file: Path) -> bool:
    """Whether Python, Qt or llvmlite opens a shared object itself, with nothing linking to it."""
    is_extension = not file.name.startswith("lib")
    is_plugin = "plugins" in file.parts
    return is_extension or is_plugin or file.name.startswith(("libpython", "libllvmlite"))


def _linked_names(file: Path) -> list[str]:
    headers = subprocess.check_output(["objdump", "--private-headers", file], text=True)
    return re.findall(r"NEEDED\s+(\S+)", headers)


def _remove_unlinked_libraries(folder: Path) -> None:
    """Remove the libraries that only removed parts needed, and wheels' spare copies."""
    files = _shared_objects(folder)
    waiting = [file for file in files if _is_loaded_directly(file.relative_to(folder))]
    needed = set(waiting)
    while waiting:
        names = _linked_names(waiting.pop())
        found = [file for file in files if file.name in names and file not in needed]
        needed.update(found)
        waiting += found
    for file in set(files) - needed:
        file.unlink()


def _strip_symbols(folder: Path) -> None:
    """Remove debugging symbols. Wheels' `.libs` were patched in a way that `strip` can break."""
    for file in _shared_objects(folder):
        if not file.is_symlink() and file.parent.suffix != ".libs":
            subprocess.run(["strip", file], check=True)
