"""The regression suite: tasks, their results on many seeds, and the reports."""
