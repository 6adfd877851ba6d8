"""Certificates: the evidence that a program has earned a real arm, bound to all that it depends on."""
