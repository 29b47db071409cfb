"""The Grading tab: the canvas, its tools and the results beside it."""
