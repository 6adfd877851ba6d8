"""From an instruction or a failing program to one that passes."""
