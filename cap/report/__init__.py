"""Showing an episode to people: pictures, HTML fragments, the report, and replays."""
