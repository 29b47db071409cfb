"""The headless drusen commands."""

from argparse import Namespace
from contextlib import nullcontext
from pathlib import Path

from drusenstudio.cli.console import (
    Commands,
    add_command,
    add_photos_argument,
    add_scheduler_argument,
    finish,
    progress_bar,
)


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "add", add)
    parser.add_argument("study", type=Path, metavar="STUDY")
    add_photos_argument(parser)
    parser.add_argument(
        "--masks",
        type=Path,
        metavar="DIR",
        help="PNG, COCO or labelme, matched by stem; they arrive approved",
    )
    parser.add_argument(
        "--details", type=Path, metavar="TABLE", help="photo, with subject, eye, date or scale"
    )
    parser.add_argument("--grader", metavar="NAME", help="whose masks they are")

    parser = add_command(commands, "train", train)
    parser.add_argument("study", type=Path, metavar="STUDY")
    parser.add_argument(
        "--afresh", action="store_true", help="partition and train every cluster anew"
    )

    parser = add_command(commands, "segment", segment)
    add_photos_argument(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--study", type=Path, help="use its ensembles, not the starter model")
    add_scheduler_argument(parser)
    _add_evaluate(commands)


def _add_evaluate(commands: Commands) -> None:
    parser = add_command(commands, "evaluate", evaluate)
    add_photos_argument(parser)
    parser.add_argument("--masks", type=Path, required=True, metavar="DIR", help="matched by stem")
    parser.add_argument(
        "--subjects", type=Path, metavar="TABLE", help="with columns photo and subject"
    )
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="also write each photograph's scores"
    )


def add(arguments: Namespace) -> int:
    """Add photographs to a study, creating it if it is absent."""
    from drusenstudio.exchange.importing.adding import Intake
    from drusenstudio.study import Study

    intake = Intake(arguments.study, arguments.photos, arguments.masks, arguments.details)
    with (
        Study.open_or_create(arguments.study, arguments.grader) as study,
        progress_bar("Adding") as progress,
    ):
        added = intake.add_to(study, progress)
    return finish(str(added), added.failures, added.notes)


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

    opened = Study.oversee(arguments.study) if arguments.study else nullcontext()
    with opened as study, progress_bar("Segmenting") as progress:
        count, failures = segment_photos(
            arguments.photos, arguments.out, study, progress, arguments.scheduler
        )
    return finish(f"Photographs segmented: {count}, in {arguments.out}", failures)


def evaluate(arguments: Namespace) -> int:
    """Score the starter model, and learning split by subject, against your own masks."""
    from drusenstudio.exchange.batch.evaluating import evaluate_masks

    with progress_bar("Evaluating") as progress:
        result = evaluate_masks(arguments.photos, arguments.masks, arguments.subjects, progress)
    if arguments.out:
        result.write(arguments.out / "scores.csv")
    return finish(str(result), result.failures)
