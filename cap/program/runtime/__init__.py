"""The confined process that runs a program, and its host."""
