"""From masks to a reading centre's numbers: grid, sizes, stage and agreement. Arrays in, values out."""
