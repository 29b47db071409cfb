"""Builds the one-folder bundle `dist/drusenstudio` for the system that it runs on.

pip install . pyinstaller
python packaging/build.py
"""

import os
import shutil
import sys
from importlib.metadata import Distribution, distribution
from pathlib import Path

import PyInstaller.__main__
from packaging.requirements import Requirement
from PySide6.QtGui import QImage

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
BUILD, DIST = ROOT / "build", ROOT / "dist"

PREAMBLE = """Third-party notices

This bundle contains CVXOPT, which is under the GNU General Public License, version 3 or later.
Whoever distributes the bundle must do so on that licence's terms, with the corresponding source.
Qt and PySide6 are used under the GNU Lesser General Public License, version 3; their libraries are
separate files, which can be replaced. The data behind the shipped models is credited in methods.md.
"""


def dependencies(name: str, found: dict[str, Distribution]) -> dict[str, Distribution]:
    package = distribution(name)
    if package.name not in found:
        found[package.name] = package
        for requirement in map(Requirement, package.requires or []):
            if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
                dependencies(requirement.name, found)
    return found


def notices() -> str:
    parts = [PREAMBLE]
    packages = dependencies("pylibjpeg-openjpeg", dependencies("drusenstudio", {}))
    for name, package in sorted(packages.items()):
        if name != "drusenstudio":
            about = package.metadata
            licence = about.get("License-Expression") or about.get("License", "")
            parts.append(f"{'=' * 79}\n{name} {package.version}\n{licence}")
            texts = (
                file
                for file in package.files or []
                if file.name.upper().startswith(("LICEN", "COPYING", "NOTICE"))
            )
            parts += [
                Path(file.locate()).read_text("utf-8", "replace")
                for file in texts
                if file.suffix not in (".py", ".pyc")
            ]
    return "\n\n".join(parts)


def main() -> None:
    BUILD.mkdir(exist_ok=True)
    QImage(str(ROOT / "resources/icon.svg")).scaled(256, 256).save(str(BUILD / "drusenstudio.png"))
    options = [
        *(
            f"--add-data={ROOT / name}{os.pathsep}drusenstudio/{name}"
            for name in ("resources", "sample_data")
        ),
        # numba finds its cache by the source files, and pydicom its decoders by their metadata.
        *(
            f"--collect-all={name}"
            for name in ("drusenstudio", "highdicom", "pydicom", "_gdcm", "openjpeg", "cvxopt")
        ),
        *(f"--copy-metadata={name}" for name in ("pylibjpeg", "pylibjpeg-openjpeg")),
        *(f"--hidden-import={name}" for name in ("gdcm", "pylibjpeg")),
        *(
            f"--exclude-module={name}"
            for name in (
                "distributed",
                "dask",
                "matplotlib",
                "pandas",
                "skimage",
                "tkinter",
                "torch",
                "pytest",
            )
        ),
        *(["--windowed"] if sys.platform == "darwin" else []),
    ]
    PyInstaller.__main__.run(
        [
            *(
                str(HERE / "launch.py"),
                "--name=drusenstudio",
                "--noconfirm",
                f"--icon={BUILD / 'drusenstudio.png'}",
            ),
            *(
                f"--paths={ROOT}",
                f"--distpath={DIST}",
                f"--workpath={BUILD}",
                f"--specpath={BUILD}",
                *options,
            ),
        ]
    )
    bundle = DIST / "drusenstudio"
    (bundle / "THIRD-PARTY-NOTICES.txt").write_text(notices(), "utf-8")
    for file in (
        HERE / "drusenstudio.desktop",
        BUILD / "drusenstudio.png",
        ROOT / "docs/methods.md",
    ):
        shutil.copy(file, bundle)


if __name__ == "__main__":
    main()
