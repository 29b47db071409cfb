"""The commands that take data out of a study, or bring it in from another."""

from argparse import Namespace
from pathlib import Path

from drusenstudio.cli import double_reading
from drusenstudio.cli.console import Commands, check_output_file, finish, progress_bar
from drusenstudio.cli.display import start_offscreen
from drusenstudio.cli.double_reading import on_a_study
from drusenstudio.errors import InputError
from drusenstudio.exchange.exporting.formats import FORMATS


def add_commands(commands: Commands) -> None:
    """Add these commands, and those of double reading, to the parser."""
    parser = on_a_study(commands, "export", export)
    parser.add_argument("--format", required=True, choices=FORMATS)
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
    text = parser.add_argument_group("pictures that are held back, since they may show text")
    text.add_argument("--review", type=Path, metavar="DIR", help="write them here, to look at")
    for option, meaning in (
        ("--release", "export these, which show no text"),
        ("--blank", "export these with the outlined parts blanked"),
    ):
        text.add_argument(
            option, nargs="+", action="extend", default=[], metavar="PHOTO", help=meaning
        )

    for name, run in (("key", key), ("history", history)):
        on_a_study(commands, name, run).add_argument(
            "--out", type=Path, required=True, metavar="FILE.csv"
        )
    on_a_study(commands, "merge", merge).add_argument("copy", type=Path, metavar="COPY")
    double_reading.add_commands(commands)

    group = commands.add_parser("pack", help="Share what a study has learnt with another site.")
    packs = group.add_subparsers(title="commands", metavar="COMMAND", required=True)
    on_a_study(packs, "export", export_pack).add_argument(
        "--out", type=Path, required=True, metavar="FILE"
    )
    on_a_study(packs, "merge", merge_pack).add_argument("pack", type=Path, metavar="FILE")
    on_a_study(packs, "undo", undo_pack)


def export(arguments: Namespace) -> int:
    """Write the approved gradings, de-identified."""
    from drusenstudio import Study
    from drusenstudio.exchange.exporting import export as exporting
    from drusenstudio.exchange.exporting.dataset import Options
    from drusenstudio.exchange.exporting.screening import Screening

    if arguments.format == "pdf":
        start_offscreen()
    with (
        Study.oversee(arguments.study) as study,
        progress_bar("Exporting") as progress,
    ):
        screening = Screening(study)
        screening.decide_by_name(arguments.release, arguments.blank)
        options = Options(
            arguments.unapproved, arguments.identified, arguments.grader, arguments.split, screening
        )
        if review := arguments.review:
            if review.resolve().is_relative_to(arguments.out.resolve()):
                raise InputError(
                    f"{review}: these pictures may show names, so keep them outside --out"
                )
            dataset = exporting.dataset_for(study, arguments.format, options)
            print(exporting.write_previews(dataset, review, progress))
        exported = exporting.export(study, arguments.format, arguments.out, options, progress)
    return finish(exported.summary, exported.failures, exported.notes)


def key(arguments: Namespace) -> int:
    """Write the table that leads from an export's codes back to files and subjects."""
    from drusenstudio import Study
    from drusenstudio.exchange.exporting.export import write_key

    check_output_file(arguments.out, ".csv")

    with Study.oversee(arguments.study) as study:
        return finish(write_key(study, arguments.out))


def history(arguments: Namespace) -> int:
    """Write the record of who did what and when."""
    from drusenstudio import Study
    from drusenstudio.study import Event
    from drusenstudio.tables import write_table

    check_output_file(arguments.out, ".csv")

    with Study.oversee(arguments.study) as study:
        write_table(arguments.out, Event._fields, (event._asdict() for event in study.history()))
    return finish(f"History: {arguments.out}")


def merge(arguments: Namespace) -> int:
    """Bring in the photographs and gradings from a copy of the study."""
    from drusenstudio import Study

    with (
        Study.open(arguments.study) as study,
        study.graders.unmasked(),
        progress_bar("Merging") as progress,
    ):
        merged = study.merge(arguments.copy, progress)
    return finish(str(merged), notes=merged.notes)


def export_pack(arguments: Namespace) -> int:
    """Write the study's clusters, ensembles and samples, with no pictures or identifiers."""
    from drusenstudio import Study

    check_output_file(arguments.out, ".npz")
    with Study.open(arguments.study) as study, progress_bar("Sampling") as progress:
        count = study.packs.export(arguments.out, print, progress)
    return finish(f"Clusters: {count}, in {arguments.out}")


def merge_pack(arguments: Namespace) -> int:
    """Merge another site's pack into the most similar clusters."""
    from drusenstudio import Study

    with Study.open(arguments.study) as study, progress_bar("Sampling") as progress:
        changed = study.packs.merge(arguments.pack, print, progress)
    return finish(f"Clusters changed: {len(changed)}")


def undo_pack(arguments: Namespace) -> int:
    """Take out the pack that was merged last."""
    from drusenstudio import Study

    with Study.open(arguments.study) as study:
        study.packs.undo(print)
    return finish("The last merge is undone.")
