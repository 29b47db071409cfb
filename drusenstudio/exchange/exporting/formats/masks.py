"""Photographs and PNG masks at full size."""

from pathlib import Path

from drusenstudio.exchange.exporting.dataset import Dataset, Item
from drusenstudio.exchange.exporting.manifest import Files, Manifest
from drusenstudio.fundus.masks import marks_as_png
from drusenstudio.parallel import Progress
from drusenstudio.render.overlay import encode


def write(dataset: Dataset, folder: Path, progress: Progress | None) -> None:
    def make(item: Item) -> Files:
        return {
            "photo": (f"images/{item.name}.png", encode(dataset.pixels(item), ".png")),
            "mask": (f"masks/{item.name}.png", marks_as_png(item.marks)),
        }

    with Manifest(dataset, folder) as manifest:
        for item, files in dataset.each(make, progress):
            manifest.add(item, files)
