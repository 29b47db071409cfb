"""The shipped glaucoma model on sources that it has not seen, and a cohort's own model in halves."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from benchmarks.report import parser, print_table
from drusenstudio.glaucoma import evaluation
from drusenstudio.glaucoma.features import COMPACT, WIDE
from drusenstudio.glaucoma.methods import METHODS, auc
from drusenstudio.glaucoma.model import GlaucomaModel, screening_threshold
from drusenstudio.glaucoma.training import fit_evidence
from drusenstudio.render.glaucoma import METHOD_HEADINGS, method_rows
from training.glaucoma import SOURCES, Eye, as_arrays, examine_source, gradable, train_shipped

HEADINGS = (
    *("Source", "Scored", "Withheld", "SVM+ AUC", "Ratio's AUC", "Difference, 95% interval"),
    *("Specificity", "Ratio's specificity", "Sensitivity", "Within the risk's interval"),
)


def unseen_row(
    name: str, model: GlaucomaModel, trained: Sequence[Eye], eyes: Sequence[Eye]
) -> list[object]:
    """The last figure is how often the risk that this source would fit lies in the interval."""
    scored = gradable(eyes)
    cohort, findings = as_arrays(scored), [model.assess(one.examination) for one in scored]
    both = np.array([[one.score, one.vertical_cdr] for one in findings]).T
    referred, ill = np.array([one.above_threshold for one in findings]), cohort.y > 0
    subjects, rng, gains = cohort.subject_labels()[0], np.random.default_rng(0), []
    for _ in range(500):
        draws = np.bincount(rng.choice(subjects.max() + 1, subjects.max() + 1), None, len(ill))
        rows = np.repeat(np.arange(len(ill)), draws[subjects])
        gains.append(np.subtract(*auc(cohort.y[rows], both[:, rows])))
    healthy = [one.examination.outlines.vertical_cdr for one in gradable(trained) if not one.ill]
    by_ratio = np.mean(both[1, ~ill] <= screening_threshold(np.array(healthy)))
    own = replace(model, evidence=fit_evidence(both[0], ill))
    within = [
        found.risk_low <= own.assess(eye.examination).risk <= found.risk_high
        for eye, found in zip(scored, findings, strict=True)
    ]
    areas, (low, high) = auc(cohort.y, both), np.percentile(gains, [2.5, 97.5])
    return [
        *(name, len(scored), len(eyes) - len(scored), *areas),
        f"{areas[0] - areas[1]:+.3f} ({low:+.3f} to {high:+.3f})",
        *(1 - referred[~ill].mean(), by_ratio, referred[ill].mean(), np.mean(within)),
    ]


def left_out(sets: dict[str, list[Eye]]) -> None:
    rows = []
    for source, name in SOURCES.items():
        others = [eye for other in SOURCES if other != source for eye in sets[other]]
        rows.append(unseen_row(name, train_shipped(others), others, sets[source]))
    print_table("The shipped recipe, with each source left out in turn", HEADINGS, rows)


def as_shipped(sets: dict[str, list[Eye]]) -> None:
    model, trained = GlaucomaModel.load(), [eye for source in SOURCES for eye in sets[source]]
    print_table("The shipped file", HEADINGS, [unseen_row("ODIR", model, trained, sets["odir"])])
    referred = [model.assess(one.examination).above_threshold for one in gradable(sets["grape"])]
    print(
        f"\nGRAPE: {len(referred)} of {len(sets['grape'])} scored, {np.mean(referred):.3f} referred"
    )


def in_halves(sets: dict[str, list[Eye]]) -> None:
    rows, choices = [], ((COMPACT,), (WIDE,), (COMPACT, WIDE))
    for source in ("hygd", "acrima", "drishti"):
        cohort = as_arrays(gradable(sets[source]))
        outcomes = (evaluation.evaluate(cohort, methods=["SVM"], choices=one) for one in choices)
        means = [np.mean([one.auc for one in found["SVM"]]) for found in outcomes]
        rows.append([SOURCES[source], *means])
    print_table("A plain SVM's AUC in halves", ["Source", "Compact", "Wide", "Chosen"], rows)
    hygd = as_arrays(gradable(sets["hygd"]))
    outcomes = evaluation.evaluate(hygd, methods=list(METHODS), choices=choices[-1])
    rows = method_rows(evaluation.table_1(outcomes))
    print_table("Table 1 within HYGD, with simulated SNPs", METHOD_HEADINGS, rows)


def main() -> None:
    data = parser(__doc__).parse_args().data
    sets = {source: examine_source(data, source) for source in (*SOURCES, "odir", "grape")}
    for report in (left_out, as_shipped, in_halves):
        report(sets)


if __name__ == "__main__":
    main()
