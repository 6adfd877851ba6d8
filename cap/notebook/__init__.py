"""The Python API and the `%%cap` cell magic: the commands, with values and displays in place of printing."""
