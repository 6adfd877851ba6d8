"""The cell, its arm and its camera mount, from their files."""
