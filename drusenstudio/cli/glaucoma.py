"""The `glaucoma` commands."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from drusenstudio.cli.console import (
    Commands,
    add_command,
    add_photos_argument,
    add_red_free_argument,
    add_scheduler_argument,
    check_output_file,
    finish,
    positive,
    progress_bar,
    share,
)
from drusenstudio.glaucoma import PREVALENCE

if TYPE_CHECKING:
    from drusenstudio.exchange.cohorts.measuring import Measured


def add_commands(commands: Commands) -> None:
    group = commands.add_parser("glaucoma", help="Glaucoma risk, for research use.")
    commands = group.add_subparsers(title="commands", metavar="COMMAND", required=True)

    parser = _photo_arguments(add_command(commands, "score", score), "FILE.csv")
    add_scheduler_argument(parser)
    parser.add_argument(
        "--prevalence", type=share, help="of glaucoma here, in place of the model's"
    )

    _photo_arguments(add_command(commands, "calibrate", calibrate), "FILE")

    parser = _cohort_arguments(add_command(commands, "train", train), "FILE")
    parser.add_argument(
        "--prevalence",
        type=share,
        default=PREVALENCE,
        help="of glaucoma where it will be used (%(default).3f)",
    )

    parser = _cohort_arguments(add_command(commands, "evaluate", evaluate), "DIR")
    parser.add_argument("--rounds", type=positive, default=10)
    parser.add_argument(
        "--whole-grid", action="store_true", help="the paper's features, not the disc's"
    )

    parser = add_command(commands, "simulate", simulate)
    parser.add_argument("cohort", type=Path, metavar="COHORT.csv")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.csv")


def _photo_arguments(parser: ArgumentParser, out: str) -> ArgumentParser:
    add_photos_argument(parser)
    add_red_free_argument(parser)
    parser.add_argument("--out", type=Path, required=True, metavar=out)
    parser.add_argument("--model", type=Path, metavar="FILE", help="in place of the shipped one")
    return parser


def _cohort_arguments(parser: ArgumentParser, out: str) -> ArgumentParser:
    parser.add_argument(
        "cohort", type=Path, metavar="COHORT.csv", help="photo, label, [subject, iop]"
    )
    parser.add_argument("--out", type=Path, required=True, metavar=out)
    parser.add_argument(
        "--genotypes", type=Path, metavar="FILE", help=".bed, .raw, .vcf(.gz) or a table"
    )
    parser.add_argument("--snps", type=Path, metavar="FILE", help="the SNPs to use, one a line")
    parser.add_argument(
        "--privileged", nargs="+", default=[], metavar="COLUMN", help="numeric columns"
    )
    return parser


def score(arguments: Namespace) -> int:
    """Write each photograph's risk, or the reason why it is withheld."""
    from drusenstudio.exchange.batch.scoring import score_photos
    from drusenstudio.glaucoma.model import SHIPPED, GlaucomaModel

    check_output_file(arguments.out, ".csv", arguments.model)
    model = GlaucomaModel.load(arguments.model or SHIPPED)
    model = model.at_prevalence(arguments.prevalence or model.prevalence)
    with progress_bar("Scoring") as progress:
        rows, failures = score_photos(
            arguments.photos,
            arguments.out,
            model,
            progress,
            arguments.scheduler,
            arguments.red_free,
        )
    withheld = sum(bool(row["withheld"]) for row in rows)
    return finish(
        f"{model}\nPhotographs: {len(rows)}, with {withheld} risks withheld, in {arguments.out}",
        failures,
    )


def calibrate(arguments: Namespace) -> int:
    """Refine a model for your camera, from at least 30 eyes known to be healthy."""
    from drusenstudio.exchange.batch.scoring import calibrate_on_photos
    from drusenstudio.glaucoma.model import SHIPPED, GlaucomaModel

    check_output_file(arguments.out, ".npz")
    model = GlaucomaModel.load(arguments.model or SHIPPED)
    with progress_bar("Examining") as progress:
        model, failures = calibrate_on_photos(arguments.photos, model, progress, arguments.red_free)
    model.save(arguments.out)
    return finish(f"{model}\nModel: {arguments.out}", failures)


def _measure(arguments: Namespace, whole_grid: bool = False) -> "Measured":
    from drusenstudio.exchange.cohorts.cohort import read_cohort
    from drusenstudio.exchange.cohorts.measuring import measure_cohort

    cohort = read_cohort(
        arguments.cohort, arguments.genotypes, arguments.snps, arguments.privileged
    )
    with progress_bar("Examining") as progress:
        measured = measure_cohort(cohort, whole_grid, progress)
    for note in measured.notes:
        print(note, file=sys.stderr)
    return measured


def train(arguments: Namespace) -> int:
    """Train an SVM+ on a cohort, or a plain SVM if it has no privileged data."""
    check_output_file(arguments.out, ".npz", arguments.cohort, arguments.genotypes, arguments.snps)
    measured = _measure(arguments)
    with progress_bar("Training") as progress:
        model = measured.train(arguments.prevalence, progress)
    model.save(arguments.out)
    return finish(f"{model}\nModel: {arguments.out}", measured.failures)


def evaluate(arguments: Namespace) -> int:
    """Compare SVM+ with the paper's baselines on a cohort, and draw the ROC curves."""
    from drusenstudio.exchange.cohorts.measuring import write_results
    from drusenstudio.glaucoma import evaluation
    from drusenstudio.render.glaucoma import METHOD_HEADINGS, method_rows

    measured = _measure(arguments, arguments.whole_grid)
    with progress_bar("Evaluating") as progress:
        outcomes = measured.evaluate(rounds=arguments.rounds, progress=progress)
    write_results(arguments.out, outcomes)
    for row in (METHOD_HEADINGS, *method_rows(evaluation.table_1(outcomes))):
        print("".join(f"{cell:<20}" for cell in row).rstrip())
    return finish(
        f"Photographs: {len(measured.arrays.y)}. Table and curves: {arguments.out}",
        measured.failures,
    )


def simulate(arguments: Namespace) -> int:
    """Write simulated genotypes for a cohort, to try the method. They say nothing about genetics."""
    from drusenstudio.exchange.cohorts.simulation import write_simulated_genotypes

    check_output_file(arguments.out, ".csv", arguments.cohort)
    write_simulated_genotypes(arguments.cohort, arguments.out)
    return finish(f"Simulated genotypes: {arguments.out}")
