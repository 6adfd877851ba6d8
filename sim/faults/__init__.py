"""Faults that strike an episode at a seeded moment."""
