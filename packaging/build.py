"""Builds the one-folder bundle `dist/drusenstudio` for the system that it runs on, and checks it.

pip install . pyinstaller
python packaging/build.py
"""

import shutil
import subprocess
import sys
from importlib.metadata import Distribution, distribution
from pathlib import Path

import PyInstaller.__main__
import slimming
from packaging.requirements import Requirement
from PySide6.QtGui import QImage

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
BUILD, DIST = ROOT / "build", ROOT / "dist"
ICON = BUILD / "drusenstudio.png"

PREAMBLE = """Third-party notices

Qt and PySide6 are used under the GNU Lesser General Public License, version 3; their libraries are
separate files, which can be replaced. The data behind the shipped models is credited in methods.md.
"""


def dependencies(name: str, found: dict[str, Distribution]) -> dict[str, Distribution]:
    """Add an installed package and all that it requires to `found`, and return that."""
    package = distribution(name)
    if package.name not in found:
        found[package.name] = package
        for requirement in map(Requirement, package.requires or []):
            if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
                dependencies(requirement.name, found)
    return found


def notices() -> str:
    """The name, version and licence text of each package in the bundle."""
    parts = [PREAMBLE]
    packages = dependencies("pylibjpeg-openjpeg", dependencies("drusenstudio", {}))
    packages["highdicom"] = distribution("highdicom")  # on Python 3.14, nothing requires it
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


def freeze() -> None:
    """Run PyInstaller on the installed package, which carries its resources and manual."""
    options = [
        str(HERE / "launch.py"),
        "--name=drusenstudio",
        "--noconfirm",
        f"--icon={ICON}",
        f"--distpath={DIST}",
        f"--workpath={BUILD}",
        f"--specpath={BUILD}",
        # numba finds its cache by the source files, and pydicom its decoders by their metadata.
        "--collect-all=drusenstudio",
        "--copy-metadata=pylibjpeg",
        "--copy-metadata=pylibjpeg-openjpeg",
        "--collect-all=_gdcm",
        "--collect-data=highdicom",
    ]
    options += [f"--collect-submodules={name}" for name in ("pydicom", "openjpeg")]
    options += [f"--hidden-import={name}" for name in ("gdcm", "pylibjpeg")]
    options += [f"--exclude-module={name}" for name in slimming.UNUSED_MODULES]
    if sys.platform == "darwin":
        options.append("--windowed")
    PyInstaller.__main__.run(options)


def main() -> None:
    BUILD.mkdir(exist_ok=True)
    QImage(str(ROOT / "resources/icon.svg")).scaled(256, 256).save(str(ICON))
    freeze()
    bundle = DIST / "drusenstudio"
    slimming.slim(bundle / "_internal")
    (bundle / "THIRD-PARTY-NOTICES.txt").write_text(notices(), "utf-8")
    for file in (HERE / "drusenstudio.desktop", ICON, ROOT / "docs/methods.md"):
        shutil.copy(file, bundle)

    program = bundle / "drusenstudio"
    subprocess.run([program, "--check-imports"], check=True)
    subprocess.run([sys.executable, HERE / "check.py", program], check=True)

    kind = "zip" if sys.platform == "win32" else "gztar"
    archive = Path(shutil.make_archive(str(bundle), kind, DIST, bundle.name))
    unpacked = sum(file.lstat().st_size for file in bundle.rglob("*"))
    print(f"{archive}: {archive.stat().st_size / 1e6:.0f} MB, and {unpacked / 1e6:.0f} MB unpacked")


if __name__ == "__main__":
    main()
