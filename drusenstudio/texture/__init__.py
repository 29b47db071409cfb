"""Feature planes for boosting, and wavelet frames for clustering. Arrays in, arrays out."""
