"""Drawing that the window and the exports share."""
