"""Simulated worlds: scenes, randomisation and true state."""
