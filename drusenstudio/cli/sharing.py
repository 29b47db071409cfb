"""The commands that take data out of a study, or bring it in from another."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path

from drusenstudio.cli.console import Commands, add_command, finish, progress_bar
from drusenstudio.cli.display import start_offscreen


def _on_a_study(commands: Commands, name: str, run: Callable[[Namespace], int]) -> ArgumentParser:
    parser = add_command(commands, name, run)
    parser.add_argument("study", type=Path, metavar="STUDY")
    return parser


def add_commands(commands: Commands) -> None:
    parser = _on_a_study(commands, "export", export)
    parser.add_argument(
        "--format", required=True, choices=["masks", "coco", "dicom-seg", "csv", "pdf"]
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="a new or empty folder"
    )
    parser.add_argument("--unapproved", action="store_true", help="add predictions, marked as such")
    parser.add_argument("--identified", action="store_true", help="keep names, subjects and dates")
    parser.add_argument("--grader", metavar="NAME", help="only this grader's gradings")
    parser.add_argument(
        "--split",
        type=float,
        nargs=3,
        metavar=("TRAIN", "VALIDATION", "TEST"),
        help="shares of the subjects",
    )

    for name, run in (("key", key), ("history", history)):
        _on_a_study(commands, name, run).add_argument(
            "--out", type=Path, required=True, metavar="FILE.csv"
        )
    _on_a_study(commands, "merge", merge).add_argument("copy", type=Path, metavar="COPY")
    _on_a_study(commands, "agreement", agreement).add_argument("graders", nargs=2, metavar="GRADER")

    group = commands.add_parser("pack", help="Share what a study has learnt with another site.")
    packs = group.add_subparsers(title="commands", metavar="COMMAND", required=True)
    _on_a_study(packs, "export", export_pack).add_argument(
        "--out", type=Path, required=True, metavar="FILE"
    )
    _on_a_study(packs, "merge", merge_pack).add_argument("pack", type=Path, metavar="FILE")
    _on_a_study(packs, "undo", undo_pack)


def export(arguments: Namespace) -> int:
    """Write the approved gradings, de-identified."""
    from drusenstudio import Study
    from drusenstudio.exchange import exporting
    from drusenstudio.exchange.dataset import Options

    if arguments.format == "pdf":
        start_offscreen()
    options = Options(arguments.unapproved, arguments.identified, arguments.grader, arguments.split)
    with (
        Study.open(arguments.study, read_only=True) as study,
        progress_bar("Exporting") as progress,
    ):
        return finish(exporting.export(study, arguments.format, arguments.out, options, progress))


def key(arguments: Namespace) -> int:
    """Write the table that leads from an export's codes back to files and subjects."""
    from drusenstudio import Study
    from drusenstudio.exchange.exporting import write_key

    with Study.open(arguments.study, read_only=True) as study:
        write_key(study, arguments.out)
    return finish(
        f"Key: {arguments.out}. It identifies patients, so keep it apart from the export."
    )


def history(arguments: Namespace) -> int:
    """Write the record of who did what and when."""
    from drusenstudio import Study
    from drusenstudio.study.store import Event
    from drusenstudio.tables import write_table

    with Study.open(arguments.study, read_only=True) as study:
        write_table(arguments.out, Event._fields, (event._asdict() for event in study.history()))
    return finish(f"History: {arguments.out}")


def merge(arguments: Namespace) -> int:
    """Bring in the photographs and gradings from a copy of the study."""
    from drusenstudio import Study

    with Study.open(arguments.study) as study, progress_bar("Merging") as progress:
        return finish(str(study.merge(arguments.copy, progress)))


def agreement(arguments: Namespace) -> int:
    """Compare two graders on the photographs that both approved."""
    from drusenstudio import Study
    from drusenstudio.study.graders import compare_graders

    with (
        Study.open(arguments.study, read_only=True) as study,
        progress_bar("Comparing") as progress,
    ):
        figures = compare_graders(study, tuple(arguments.graders), progress).figures()
    return finish("\n".join(f"{name}: {value}" for name, value in figures.items()))


def export_pack(arguments: Namespace) -> int:
    """Write the study's clusters, ensembles and samples, with no pictures or identifiers."""
    from drusenstudio import Study

    with Study.open(arguments.study) as study:
        return finish(f"Clusters: {study.packs.export(arguments.out)}, in {arguments.out}")


def merge_pack(arguments: Namespace) -> int:
    """Merge another site's pack into the most similar clusters."""
    from drusenstudio import Study

    with Study.open(arguments.study) as study:
        return finish(f"Clusters changed: {len(study.packs.merge(arguments.pack))}")


def undo_pack(arguments: Namespace) -> int:
    """Take out the pack that was merged last."""
    from drusenstudio import Study

    with Study.open(arguments.study) as study:
        study.packs.undo()
        study.retrain(print)
    return finish("The last merge is undone.")
