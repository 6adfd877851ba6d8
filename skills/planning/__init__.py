"""Choosing grasps, placements, routes and views."""
