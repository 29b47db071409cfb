"""The commands that take data out of a study, or bring it in from another."""

from argparse import Namespace
from pathlib import Path

from drusenstudio.cli.console import Commands, add_command, finish, progress_bar
from drusenstudio.cli.display import start_offscreen


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "export", export)
    parser.add_argument("study", type=Path, metavar="STUDY")
    parser.add_argument("--format", required=True, choices=["pdf"])
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="a new or empty folder"
    )
    parser.add_argument("--unapproved", action="store_true", help="add predictions, marked as such")
    parser.add_argument("--identified", action="store_true", help="keep names, subjects and dates")


def export(arguments: Namespace) -> int:
    """Write the approved gradings, de-identified."""
    from drusenstudio.exchange import exporting
    from drusenstudio.exchange.dataset import Options
    from drusenstudio.study.study import Study

    if arguments.format == "pdf":
        start_offscreen()
    options = Options(arguments.unapproved, arguments.identified)
    with (
        Study.open(arguments.study, read_only=True) as study,
        progress_bar("Exporting") as progress,
    ):
        return finish(exporting.export(study, arguments.format, arguments.out, options, progress))
