"""The true state and the mishaps of an episode."""
