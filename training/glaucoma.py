"""Trains `resources/glaucoma.npz` on the open sets, with simulated genotypes.

    python -m training.glaucoma DATA

Each photograph's cupping logit comes from the network that left out its source, so the scores
are calibrated as they would fall on a camera that the networks have not seen.
"""

from dataclasses import replace
from pathlib import Path

from benchmarks.open_sets import OpenSets, load_open_sets
from benchmarks.report import parser
from drusenstudio.bundled import RESOURCES
from drusenstudio.fundus.reading import pixel_digest, read_photo
from drusenstudio.glaucoma.features import SOURCES
from drusenstudio.glaucoma.model import SHIPPED
from drusenstudio.glaucoma.training import train_model

NAMES = {"hygd": "HYGD", "acrima": "ACRIMA", "drishti": "Drishti"}


def list_training_photos(data: Path) -> None:
    lines = {
        f"{pixel_digest(read_photo(file))[:16]} {source}\n"
        for source in SOURCES
        for file in (data / "glaucoma" / source / "images").iterdir()
    }
    (RESOURCES / "cupping-photos.txt").write_text("".join(sorted(lines)))


def ship(sets: OpenSets) -> None:
    outcomes = {NAMES[source]: sets.left_out(source) for source in SOURCES}
    # A disc crop does not show its camera: those from unseen cameras pass for ACRIMA's.
    model = train_model(sets.sample, sets.cameras[sets.sources != "acrima"], "simulated SNPs")
    aucs = ", ".join(f"{name} {outcome.auc:.2f}" for name, outcome in outcomes.items())
    about = {
        "description": f"The shipped SVM+, trained on {len(sets.sources):,} open photographs. "
        "Its genotypes were simulated, so it has no genetic benefit. "
        f"AUC on each source when left out: {aucs}.",
        "any_camera": all(
            one.auc >= 0.75 and 0.75 <= one.specificity <= 0.95 for one in outcomes.values()
        ),
    }
    print(about, {name: outcome.specificity for name, outcome in outcomes.items()})
    replace(model, about=model.about | about).save(SHIPPED)


if __name__ == "__main__":
    folder = parser(__doc__).parse_args().data
    list_training_photos(folder)
    ship(load_open_sets(folder))
