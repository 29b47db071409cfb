"""Glaucoma accuracy within and across the open sets. All genotypes are simulated."""

from dataclasses import replace

import numpy as np

from benchmarks.open_sets import OpenSets, load_open_sets, with_simulated_genotypes
from benchmarks.report import parser, print_table, seconds
from drusenstudio.glaucoma import evaluation
from drusenstudio.glaucoma.features import SOURCES
from drusenstudio.glaucoma.methods import METHODS
from drusenstudio.glaucoma.problem import Privileged
from drusenstudio.glaucoma.training import train_model
from drusenstudio.render.wording import METHOD_HEADINGS, method_rows


def report(sets: OpenSets) -> None:
    rows = []
    for source in SOURCES:
        plus, plain = sets.left_out(source), sets.left_out(source, "SVM")
        counts = np.sum(sets.sources == source), sets.ungradable[source]
        rows.append([source, *counts, plus.auc, plain.auc, plus.specificity, plus.sensitivity])
    print_table(
        "Each source left out of all training",
        ["Source", "Scored", "Ungradable", "SVM+ AUC", "SVM AUC", "Specificity", "Sensitivity"],
        rows,
    )
    hygd = with_simulated_genotypes(sets.sample.take(np.flatnonzero(sets.sources == "hygd")))
    outcomes = evaluation.evaluate(hygd, methods=list(METHODS))
    print_table(
        "Within HYGD, by subject", METHOD_HEADINGS, method_rows(evaluation.table_1(outcomes))
    )
    snps = Privileged(hygd)
    print(f"\nAUC of the simulated SNPs alone: {snps.auc(snps.best_c()):.3f}")
    errors = [
        abs(features[1] - record.number("expert_cdr"))
        for record, features in zip(sets.records, sets.sample.features, strict=True)
        if record["split"] == "test"
    ]
    print(f"Mean cup-to-disc error on {len(errors)} of Drishti's test split: {np.mean(errors):.3f}")
    print(f"Median seconds a photograph, reading included: {np.median(sets.seconds):.3f}")
    rows = np.random.default_rng(0).permutation(len(sets.sources))[:1129]
    large = with_simulated_genotypes(replace(sets.sample.take(rows), subjects=rows))
    taken = seconds(train_model, large, sets.cameras[rows], "simulated SNPs")
    print(f"Seconds to train on {len(rows):,} subjects with 178 SNPs: {taken:.1f}")


if __name__ == "__main__":
    report(load_open_sets(parser(__doc__).parse_args().data))
