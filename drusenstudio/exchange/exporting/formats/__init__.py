"""One module for each export format. Each has `write(dataset, folder, progress)`."""

FORMATS = {
    "masks": "Photographs and PNG masks",
    "coco": "COCO instances",
    "dicom-seg": "DICOM Segmentation",
    "csv": "Measurement tables",
    "pdf": "PDF reports",
}
