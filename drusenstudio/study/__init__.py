"""The study folder, and `Study`: the one door to it."""
