"""Simulated genotypes, for trying the method where no real ones can be had."""

from pathlib import Path

import numpy as np
from scipy.special import ndtri

from drusenstudio.errors import InputError
from drusenstudio.exchange.cohorts.cohort import SIMULATED, subjects_ill
from drusenstudio.tables import write_table

SNPS, AUC = 178, 0.81  # as in the paper


def simulate_dosages(ill: np.ndarray, seed: int = 0) -> np.ndarray:
    """Simulated, independent SNPs for subjects with bool `ill`, (subjects, SNPS).

    Effects are sized so that an SVM cross-validated on these very subjects reaches about AUC.
    A smaller cohort therefore gets larger effects.
    """
    rng = np.random.default_rng(seed)
    frequency, effect = rng.uniform(0.15, 0.5, SNPS), rng.normal(size=SNPS)
    # Of a true squared distance D between the classes, D^2 / (D + noise) can be learnt.
    wanted, noise = 2 * ndtri(AUC) ** 2, SNPS * (1 / ill.sum() + 1 / (~ill).sum()) / 0.8
    distance = (wanted + np.sqrt(wanted**2 + 4 * wanted * noise)) / 2
    shift = effect * np.sqrt(distance / np.sum(effect**2) * frequency * (1 - frequency) / 2)
    chance = frequency + (ill[:, None] - 0.5) * shift
    return rng.binomial(2, np.clip(chance, 0.01, 0.99)).astype(float)


def write_simulated_genotypes(table: Path, out: Path) -> None:
    """Write a dosage table for the cohort's subjects. Its column names say that it is simulated."""
    ill = subjects_ill(table)
    if len(set(ill.values())) < 2:
        raise InputError(f"{table}: it needs subjects with glaucoma and without")
    dosages = simulate_dosages(np.array(list(ill.values()))).astype(int).tolist()
    columns = ["subject", *(f"{SIMULATED}{snp + 1}" for snp in range(SNPS))]
    rows = ([subject, *row] for subject, row in zip(ill, dosages, strict=True))
    write_table(out, columns, (dict(zip(columns, row, strict=True)) for row in rows))
