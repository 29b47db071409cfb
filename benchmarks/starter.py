"""How well the starter model's burden separates ODIR's drusen and dry-AMD eyes from normal."""

from sklearn.metrics import roc_auc_score

from benchmarks.report import parser, print_table
from drusenstudio.fundus.field import read_fundus
from drusenstudio.learning.features import compute_features
from drusenstudio.learning.knowledge import Model, Prediction
from drusenstudio.tables import read_table


def main() -> None:
    folder = parser(__doc__).parse_args().data / "odir"
    burden = []
    for record in read_table(folder / "labels.csv", "photo", "finding"):
        pixels, field = read_fundus(folder / record["photo"])
        mask = Prediction.make(compute_features(pixels, field), Model()).mask()
        burden.append((record["finding"], mask.sum() / field.area_px))
    rows = []
    for diseased in (["drusen", "dry_amd"], ["drusen"], ["dry_amd"]):
        pairs = [
            (finding != "normal", x) for finding, x in burden if finding in ("normal", *diseased)
        ]
        rows.append([" and ".join(diseased), len(pairs), roc_auc_score(*zip(*pairs, strict=True))])
    print_table(
        "Share of the field marked as drusen, against normal eyes", ["Finding", "Eyes", "AUC"], rows
    )


if __name__ == "__main__":
    main()
