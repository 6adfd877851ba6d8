"""The work of each command: typed options in, results out. The front ends only read and show."""
