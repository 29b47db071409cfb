"""Whether privileged data helps: SVM+ against the SVM, paired on the same training sets."""

from dataclasses import replace
from itertools import product

import numpy as np
from scipy.stats import t, zscore
from sklearn.model_selection import train_test_split

from benchmarks.report import parser, print_table
from drusenstudio.exchange.cohorts.simulation import SNPS
from drusenstudio.glaucoma.features import COMPACT, WIDE
from drusenstudio.glaucoma.methods import METHODS, Search, auc
from drusenstudio.glaucoma.problem import CohortArrays, Privileged
from training.glaucoma import Eye, as_arrays, examine_source, gradable

ROUNDS = 20
_ALLELE_SHIFT = 0.035  # in frequency, for one standard deviation of severity


def with_severity_snps(cohort: CohortArrays) -> CohortArrays:
    """SNPs whose risk tracks severity: the diagnosis and the cup-to-disc ratio, in equal parts.

    Mild cases and healthy eyes with large cups thus look doubtful in their genes as well.
    """
    subjects, ill = cohort.subject_labels()
    ratios = np.bincount(subjects, cohort.features[:, 0]) / np.bincount(subjects)
    severity, rng = zscore(zscore(ill.astype(float)) + zscore(ratios)), np.random.default_rng(0)
    frequency, effect = rng.uniform(0.15, 0.5, SNPS), rng.normal(0, _ALLELE_SHIFT, SNPS)
    dosages = rng.binomial(2, np.clip(frequency + severity[:, None] * effect, 0.01, 0.99))
    return replace(cohort, privileged=dosages[subjects].astype(float))


def with_column(eyes: list[Eye], column: str) -> CohortArrays:
    values = np.array([[one.record.number(column)] for one in eyes])
    return replace(as_arrays(eyes), privileged=values)


def compare(cohort: CohortArrays, size: int, method: str) -> list[object]:
    """Both AUCs and their difference, trained on `size` subjects and tested on the rest.

    The rounds share subjects, so the interval has Nadeau and Bengio's correction.
    """
    subjects, ill = cohort.subject_labels()
    areas = np.empty((ROUNDS, 2))
    for seed in range(ROUNDS):
        chosen, _ = train_test_split(
            range(len(ill)), train_size=size, stratify=ill, random_state=seed
        )
        trains = np.isin(subjects, chosen)
        search = Search(cohort.take(np.flatnonzero(trains)), cohort.features[~trains])
        scores = [search.tune(METHODS[name]).machine.scores for name in ("SVM", method)]
        areas[seed] = auc(cohort.y[~trains], np.array(scores))
    gains = areas[:, 1] - areas[:, 0]
    error = gains.std(ddof=1) * np.sqrt(1 / ROUNDS + (len(ill) - size) / size)
    low, high = gains.mean() + np.array([-1, 1]) * t.ppf(0.975, ROUNDS - 1) * error
    return [*areas.mean(axis=0), f"{gains.mean():+.3f} ({low:+.3f} to {high:+.3f})"]


def report(trials: dict[str, tuple[CohortArrays, tuple[int, int]]], method: str) -> None:
    rows = []
    for name, (cohort, sizes) in trials.items():
        alone = Privileged(cohort)
        teacher = f"{name} ({alone.auc(alone.best_c()):.2f})"
        for size, (kind, weighting) in product(sizes, {"compact": COMPACT, "wide": WIDE}.items()):
            figures = compare(replace(cohort, weighting=weighting), size, method)
            rows.append([teacher, size, kind, *figures])
    headings = "Privileged data (its own AUC)", "Subjects", "Features", "SVM", method
    print_table("AUC on the other subjects", [*headings, "Gain, 95% interval"], rows)


def main() -> None:
    data = parser(__doc__).parse_args().data
    hygd, drishti = (gradable(examine_source(data, source)) for source in ("hygd", "drishti"))
    weak = {
        "HYGD, SNPs simulated from the label": (as_arrays(hygd), (40, 180)),
        "HYGD, its quality score": (with_column(hygd, "quality"), (40, 180)),
    }
    telling = {
        "HYGD, SNPs simulated from severity": (with_severity_snps(as_arrays(hygd)), (40, 180)),
        "Drishti, the experts' ratio": (with_column(drishti, "expert_cdr"), (34, 68)),
    }
    report(weak | telling, "SVM+")
    report(telling, "SVM+ (cross-fitted)")


if __name__ == "__main__":
    main()
