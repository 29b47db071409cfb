"""Runs DrusenStudio from a checkout, installing what it needs into `.venv` the first time.

python3 run.py demo     or any other `drusenstudio` command
python3 run.py test     the tests; further arguments go to pytest
python3 run.py lint     ruff, mypy and the import contracts
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
LINTERS = (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"])


def install(extra: str) -> None:
    """Install the project and an extra, unless that was done for the present pyproject.toml."""
    project, stamp = (ROOT / "pyproject.toml").read_bytes(), ENVIRONMENT / f"installed-{extra}"
    if stamp.exists() and stamp.read_bytes() == project:
        return
    print(f"Installing into {ENVIRONMENT}. This takes a minute or two, once.", flush=True)
    venv.create(ENVIRONMENT, with_pip=True)
    pip_install("--editable", f".[{extra}]" if extra else ".")
    if sys.version_info >= (3, 14):
        # highdicom requires pyjpegls, which has no wheel here. The DICOM export does not use it.
        pip_install("--no-deps", "highdicom", "packaging", "typing-extensions")
    stamp.write_bytes(project)


def pip_install(*arguments: str) -> None:
    """Install into `.venv`, taking an older wheel rather than compiling a newer release."""
    pip = [str(PROGRAMS / "python"), "-m", "pip", "install", "--quiet", "--prefer-binary"]
    subprocess.run([*pip, *arguments], cwd=ROOT, check=True)


def run(program: str, *arguments: str, cwd: "Path | None" = ROOT) -> int:
    """Run one of the programs in `.venv`, and return its exit code."""
    return subprocess.call([str(PROGRAMS / program), *arguments], cwd=cwd)


def main(arguments: "list[str]") -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("DrusenStudio needs Python 3.11 or newer.")
    extra = arguments[0] if arguments[:1] in (["test"], ["lint"]) else ""
    try:
        install(extra)
    except subprocess.CalledProcessError:
        sys.exit("The installation failed; the cause is above.")
    if extra == "test":
        return run("pytest", "--numprocesses=2", *arguments[1:])
    if extra == "lint":
        return max(run(*linter) for linter in LINTERS)
    return run("drusenstudio", *arguments, cwd=None)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
