"""Monitors that watch during every motion for what does not fit the belief and the plan."""
