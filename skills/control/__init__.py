"""Motions and looks that skills are made of."""
