"""Render-and-compare: posing models so that their picture explains the frame."""
