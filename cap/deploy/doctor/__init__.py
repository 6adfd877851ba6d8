"""Naming what is wrong with a live cell."""
