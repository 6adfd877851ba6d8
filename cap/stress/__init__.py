"""Looking for the rare layout on which a program fails, and shrinking it to a task."""
