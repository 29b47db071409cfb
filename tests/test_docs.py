import pkgutil
import re
import shlex
import shutil
from pathlib import Path

from drusenstudio.bundled import SAMPLE_DATA
from drusenstudio.cli.main import main

DOCS = Path(__file__).parents[1] / "docs"


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    shutil.copytree(SAMPLE_DATA, tmp_path / "sample_data")
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```(\w+)\n(.*?)```", (DOCS / "command-line.md").read_text("utf-8"), re.S)
    assert {language for language, _ in blocks} == {"sh", "python"}
    for language, code in blocks:
        if language == "python":
            exec(code, {})
        else:
            for line in code.splitlines():
                assert main(shlex.split(line)[1:]) == 0, line


def test_the_functions_named_for_the_equations_exist():
    names = re.findall(
        r"`((?:texture|learning|glaucoma)\.\w+\.[\w.]+)`",
        "".join(page.read_text("utf-8") for page in DOCS.glob("*methods.md")),
    )
    assert len(names) > 20
    for name in names:
        assert callable(pkgutil.resolve_name(f"drusenstudio.{name}"))
