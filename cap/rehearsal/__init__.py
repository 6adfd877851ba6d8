"""Episodes in simulation, their traces and their grades."""
