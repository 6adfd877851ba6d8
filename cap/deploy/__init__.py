"""Running a certified program on a live cell."""
