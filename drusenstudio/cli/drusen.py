"""The headless drusen commands."""

from argparse import ArgumentParser, Namespace
from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from drusenstudio.cli.console import (
    Commands,
    add_command,
    add_photos_argument,
    add_red_free_argument,
    add_scheduler_argument,
    finish,
    progress_bar,
)
from drusenstudio.errors import InputError
from drusenstudio.labels import DRUSEN

if TYPE_CHECKING:
    from drusenstudio.exchange.choices import Choices

SCORES = "scores.csv"


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "add", add)
    parser.add_argument("study", type=Path, metavar="STUDY")
    add_photos_argument(parser)
    parser.add_argument(
        "--masks",
        type=Path,
        metavar="DIR",
        help="mask pictures or annotation files, matched by name; they arrive approved",
    )
    _add_meanings(parser, "what a mask shows if it names no lesion; drusen by default")
    parser.add_argument(
        "--names",
        metavar="PATTERN",
        help='how the files and folders are named, such as "{subject}_{eye}_visit{visit}"; '
        "it may also hold {date}, a / between folders, and * for any text",
    )
    parser.add_argument(
        "--details",
        type=Path,
        metavar="TABLE",
        help="photo, with subject, eye, visit, date or scale",
    )
    parser.add_argument("--grader", metavar="NAME", help="whose masks they are")
    _add_choices(parser)

    parser = add_command(commands, "train", train)
    parser.add_argument("study", type=Path, metavar="STUDY")
    parser.add_argument(
        "--afresh", action="store_true", help="partition and train every cluster anew"
    )

    parser = add_command(commands, "segment", segment)
    add_photos_argument(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--study", type=Path, help="use what it has learnt, not the starter model")
    parser.add_argument(
        "--lesion", default=DRUSEN, metavar="NAME", help="one that the study has learnt"
    )
    parser.add_argument(
        "--as-trained", action="store_true", help="use the study even though a retrain is due"
    )
    _add_choices(parser)
    add_scheduler_argument(parser)
    _add_evaluate(commands)


def _add_choices(parser: ArgumentParser) -> None:
    add_red_free_argument(parser)
    for what in ("scale", "side"):
        parser.add_argument(
            f"--{what}-from",
            choices=("tag", "picture"),
            help=f"which to believe where a DICOM tag and the picture disagree on the {what}",
        )


def _choices(arguments: Namespace) -> "Choices":
    from drusenstudio.exchange.choices import Choices

    return Choices(arguments.red_free, arguments.scale_from, arguments.side_from)


def _add_meanings(parser: ArgumentParser, about_lesion: str) -> None:
    parser.add_argument("--lesion", metavar="NAME", help=about_lesion)
    parser.add_argument(
        "--map",
        action="append",
        default=[],
        metavar="VALUE=MEANING",
        help="what the masks' values or labels mean, such as 1=drusen,2=background",
    )


def _add_evaluate(commands: Commands) -> None:
    parser = add_command(commands, "evaluate", evaluate)
    add_photos_argument(parser)
    parser.add_argument("--masks", type=Path, required=True, metavar="DIR", help="matched by name")
    _add_meanings(parser, "the lesion to score, and what a mask shows if it names none")
    parser.add_argument(
        "--subjects", type=Path, metavar="TABLE", help="with columns photo and subject"
    )
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="also write each photograph's scores"
    )


def add(arguments: Namespace) -> int:
    """Add photographs to a study, creating it if it is absent."""
    from drusenstudio.exchange.importing.adding import Intake
    from drusenstudio.exchange.importing.masks.meanings import Meanings, parse_mapping
    from drusenstudio.study import Study

    folder, mapping = arguments.study, parse_mapping(arguments.map)
    if (mapping or arguments.lesion) and not arguments.masks:
        raise InputError("--map and --lesion say what masks show, so they need --masks")
    with ExitStack() as stack:
        progress = stack.enter_context(progress_bar("Adding"))
        # A new study is made only once the inputs are known to be usable.
        study = (
            stack.enter_context(Study.open(folder, arguments.grader))
            if Study.exists(folder)
            else None
        )
        meanings = Meanings(
            mapping, arguments.lesion, tuple(study.lesions.ever_used()) if study else ()
        )
        intake = Intake(
            folder,
            arguments.photos,
            arguments.masks,
            arguments.details,
            meanings,
            progress,
            _choices(arguments),
            arguments.names,
        )
        if intake.masks:
            intake.masks.require_meanings()
        study = study or stack.enter_context(Study.create(folder, arguments.grader))
        with study.graders.unmasked():  # masking is for the window
            added = intake.add_to(study, progress)
    return finish("\n".join([*added.mapping, str(added)]), added.failures, added.notes)


def train(arguments: Namespace) -> int:
    """Retrain the clusters whose labels have changed."""
    from drusenstudio.study import Study

    with Study.open(arguments.study) as study, progress_bar("Sampling") as progress:
        learn = study.learning.learn_afresh if arguments.afresh else study.retrain
        retrained = learn(print, progress)
    return finish(f"Clusters retrained: {len(retrained)}")


def segment(arguments: Namespace) -> int:
    """Write a mask and an overlay for each photograph, and a table."""
    from drusenstudio.exchange.batch.segmenting import segment_photos
    from drusenstudio.study import Study

    notes: list[str] = []
    opened = Study.oversee(arguments.study) if arguments.study else nullcontext()
    with opened as study, progress_bar("Segmenting") as progress:
        count, failures = segment_photos(
            arguments.photos,
            arguments.out,
            study,
            progress,
            arguments.scheduler,
            arguments.lesion,
            arguments.as_trained,
            _choices(arguments),
            notes.append,
        )
    return finish(f"Photographs segmented: {count}, in {arguments.out}", failures, notes)


def evaluate(arguments: Namespace) -> int:
    """Score the starter model, and learning split by subject, against your own masks."""
    from drusenstudio.exchange.batch.evaluating import evaluate_masks
    from drusenstudio.exchange.importing.masks.meanings import parse_mapping

    mapping = parse_mapping(arguments.map)
    with progress_bar("Evaluating") as progress:
        result = evaluate_masks(
            arguments.photos,
            arguments.masks,
            arguments.subjects,
            progress,
            arguments.lesion,
            mapping,
        )
    if arguments.out:
        result.write(arguments.out / SCORES)
    return finish("\n".join([*result.mapping, str(result)]), result.failures, result.notes)
